name: limiter
game: arena
description: Shows pictures at the new rate
scale:
  - { in: Limiter.wait, divide_by: 30 }
