# Final Fantasy VIII for Windows. Every address is from public documentation of the English Steam exe.
name: ff8
description: Final Fantasy VIII's battle engine, which its rules share.
source_fps: 15
include: [engine.yaml, harness.yaml]

expect:
  - { at: EffectTick, calls: QueueRun }

profile:
  title: Final Fantasy VIII
  exe: FF8_EN.exe
  steam_app: 39150
  junction_viii: true
  recheck_at: BattleInit
  player_notes:
    - FFNx's speed hack does nothing where the frame rate is patched, because the patch has its own limiter there.
    - Turn off any other mod that changes the battle's frame rate, such as a 30 fps build of FFNx or ff8-smooth-frame.
  # FFNx tells the editions apart by the same two dwords.
  builds:
    - name: English, Steam 2013 or 2000 v1.2 NV
      when: "[versionMark] == 0x3885048D and [editionMark] == 0x1597C8"
      include: [symbols.yaml]
      copies:
        03230c11328f8a1f9635435096e1659d9bfd002d: the stock Steam exe
        269c12bc1e4a127f60abff47a525f87b503de615: the Steam exe with the 4 GB flag
        3e6b9d8d70beb51c0208021cc3164ad804b7fa7f: the Steam exe with the 4 GB flag
        c3e1cddadba30c3577325696d3969eeb078aa153: the stock 2000 v1.2 NV exe
        ec0cf23ba0ce54f6df1bd046b217e6a127f1c088: the 2000 v1.2 NV exe with the 4 GB flag
    - name: English, 2000 v1.2 without NV
      when: "[versionMark] == 0x3885048D and [editionMark] == 0x159618"
      unsupported: &moved its code lies at other addresses
    - name: English, Eidos
      when: "[versionMark] == 0x2885048D and ([editionMark] == 0x159598 or [editionMark] == 0x159748)"
      unsupported: *moved
    - name: French
      when: "[versionMark] == 0x1085048D and ([editionMark] == 0x159B48 or [editionMark] == 0x159CF8)"
      unsupported: *moved
    - name: German
      when: "[versionMark] == 0xA885048D and ([editionMark] == 0x159C48 or [editionMark] == 0x159DF8)"
      unsupported: *moved
    - name: Spanish
      when: "[versionMark] == 0x8085048D and ([editionMark] == 0x159C38 or [editionMark] == 0x159DE8)"
      unsupported: *moved
    - name: Italian
      when: "[versionMark] == 0xB885048D and ([editionMark] == 0x159BC8 or [editionMark] == 0x159D78)"
      unsupported: *moved
    - name: Japanese
      when: "[versionMark] == 0x01B6E9CC and [editionMark] == 0x7C8DFFC9"
      unsupported: *moved
    - name: Remastered
      contains: FFVIII_EFIGS.dll
      unsupported: it is a different program
