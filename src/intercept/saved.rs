//! Saving the game's registers on the stack, and putting them back.

use iced_x86::Register;

/// In the order that `pushad` pushes them.
pub(super) const REGISTERS: [&str; 8] = ["eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi"];
/// What `fxsave` writes, and room to align it.
const FPU_AREA: u32 = 512 + 16;

/// What a hook pushes on entry: the flags, then the registers, then the x87 and SSE state.
#[derive(Clone, Debug, Default)]
pub struct Saved {
    /// Whether it saves the flags.
    pub flags: bool,
    /// The only registers that it saves. With `None`, it saves all.
    pub only: Option<Vec<Register>>,
    /// Whether it saves the x87, MMX and SSE registers.
    pub fpu: bool,
}

impl Saved {
    /// All the general registers, and the flags if asked.
    pub const fn all(flags: bool) -> Saved {
        Saved { flags, only: None, fpu: false }
    }

    /// Whether `register` is among them.
    pub fn has(&self, register: Register) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(&register))
    }

    /// The bytes of stack that they take.
    pub fn size(&self) -> u32 {
        let dwords = self.only.as_ref().map_or(REGISTERS.len(), Vec::len) as u32 + u32::from(self.flags);
        4 * dwords + if self.fpu { FPU_AREA } else { 0 }
    }

    /// How far below the game's esp the register with this number lies, when all are saved.
    pub fn depth_of(&self, number: usize) -> u32 {
        4 * (number as u32 + 1 + u32::from(self.flags))
    }

    /// The assembly that saves them.
    pub fn save(&self) -> String {
        let flags = self.flags.then(|| "pushfd".to_owned());
        let fpu = self.fpu.then(|| format!("lea esp, [esp - {FPU_AREA}]\n{}", on_fpu_area("fxsave")));
        flags.into_iter().chain(self.for_registers("push")).chain(fpu).collect::<Vec<_>>().join("\n")
    }

    /// The assembly that puts them back.
    pub fn restore(&self) -> String {
        let flags = self.flags.then(|| "popfd".to_owned());
        let fpu = self.fpu.then(|| format!("{}\nlea esp, [esp + {FPU_AREA}]", on_fpu_area("fxrstor")));
        fpu.into_iter().chain(self.for_registers("pop").into_iter().rev()).chain(flags).collect::<Vec<_>>().join("\n")
    }

    fn for_registers(&self, mnemonic: &str) -> Vec<String> {
        match &self.only {
            None => vec![format!("{mnemonic}ad")],
            Some(only) => only.iter().map(|register| format!("{mnemonic} {}", REGISTERS[register.number()])).collect(),
        }
    }
}

/// Runs `mnemonic` on the aligned part of the area at esp, changing no register or flag.
fn on_fpu_area(mnemonic: &str) -> String {
    format!("push eax\npushfd\nlea eax, [esp + 8 + 15]\nand eax, -16\n{mnemonic} [eax]\npopfd\npop eax")
}
