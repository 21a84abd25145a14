# How the game runs and draws its tasks.
