# What FFNx needs to find unchanged. At load it follows these operands and adds fixed offsets to them,
# so redirecting or moving one of the instructions breaks it.
profile:
  protected:
    - because: FFNx reads it to tell the game's edition
      ranges:
        - { at: versionMark, size: 4 }
        - { at: editionMark, size: 4 }

    - because: FFNx follows it to find the game's code
      instructions: [
        0x5699AA,                                                     # WinMain
        0x47D0A2, 0x47D113, 0x47D176, 0x47D1E5,                       # the loop
        0x47CD8A, 0x47CDA1, 0x47D515, 0x47D5A0, 0x47D63D,             # the director
        0x47D70F, 0x47D732, 0x47D7C3, 0x47D7C8,
        0x50099D, 0x50065E, 0x500671, 0x5008A1, 0x500C9A,             # the driver
        0x500D29, 0x500D3F, 0x501BB4, 0x501C13,
        0x505DAD,                                                     # the VRAM flush
        0x506CBF, 0x506D1A, 0x506D49, 0x506D9A, 0x5084CB,             # loading
        0x5023D1, 0x50A80C, 0x50AA94, 0x50AF4C, 0x50AF5E, 0x50AF8B,   # casting
        0x6C36CB, 0x6C3810, 0xB588A5, 0xB64C3F,                       # Quezacotl and Leviathan
        0xB687C0 + 0x18, 0xB687C0 + 0x20, 0xB687C0 + 0x27,            # Scan
        0x4A87BB, 0x45D615, 0x45D1A2, 0x45D288, 0x45D29E,             # the HUD and drawing
        0x470141, 0x40212F,                                           # the limiter
        "[effectInits + 4 * (6 - 1)] + 0x45",
        "[effectInits + 4 * (40 - 1)] + 0x28",
        "[effectInits + 4 * (116 - 1)] + 5",
        "[effectLoaders + 4 * (1 - 1)] + 5",
        "[effectLoaders + 4 * (199 - 1)] + 5",
      ]
      functions: [
        0x485160, 0x485460, 0x485610, 0x486500, 0x4877F0, 0x487DF0, 0x48B7E0, 0x48D200,
        0x48FE20, 0x494410, 0x47D890, 0x4A94D0, 0x4AB450, 0x4AD400, 0x4CD140, 0x4CD350,
      ]
      ranges:
        - { at: effectInits + 4 * (6 - 1), size: 4 }
        - { at: effectInits + 4 * (40 - 1), size: 4 }
        - { at: effectInits + 4 * (116 - 1), size: 4 }
        - { at: effectLoaders + 4 * (1 - 1), size: 4 }
        - { at: effectLoaders + 4 * (199 - 1), size: 4 }
        - { at: 0x84D110, size: 0x27C0 }   # Scan's task pointers, whose places are not documented one by one

    - because: FFNx overwrites it
      overwritten: true
      instructions: [0x47CE45, 0x505D4E, 0x505D65, 0x571B9E, 0x5718EB, 0x50AF83, 0x84F958]
      ranges:
        - { at: 0x4020F0, size: 5 }        # the entry of the limiter's wait
        - { at: 0xB63230, size: 0x36D0 }   # the summons' opcode handlers, in places
