name: tag-tasks
description: Tells the blender which task draws each packet.
game: ff8
cosmetic: true
needs: [blending]

expect:
  - { at: TaskReturned, bytes: A8 02 }   # test al, 2

tags:
  - name: tasks
    marks: task
    function: QueueRun
    queue: { first: "[arg0]", next: "[it + 4]", after_each: TaskReturned }
