name: fast-forward
description: Runs the battle at up to four times the speed while Tab is held.
game: ff8
needs: [battle-loop]

fast_forward: Tab
