//! What is known of the stack at one place in a hook.

use iced_x86::Register;

/// A stack address, counted from the game's esp as if nothing were saved.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Pointer {
    pub offset: i32,
    /// Whether its register really points below what is saved. That always holds for esp.
    pub below: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Depth {
    Known(i32),
    /// The hook has aligned esp or made room of a size that varies, so what it reaches from esp is its own.
    Own,
    /// A callee may have removed its arguments.
    Lost,
    /// Paths of different depths have met.
    Uneven,
    /// esp was loaded with something else.
    Foreign,
}

/// What is known before an item runs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stack {
    pub depth: Depth,
    /// By register number.
    pub pointers: [Option<Pointer>; 8],
    /// The constants that registers hold, by register number.
    pub numbers: [Option<i32>; 8],
    /// Where the room that the hook has made with `sub esp` ends. Its arrays lie below that.
    pub room_end: Option<i32>,
    /// Where `pushad` has left copies of esp.
    pub saved_esps: [Option<i32>; 4],
}

impl Stack {
    pub const START: Stack = Stack {
        depth: Depth::Known(0),
        pointers: [None; 8],
        numbers: [None; 8],
        room_end: None,
        saved_esps: [None; 4],
    };

    pub fn meet(mut self, other: &Stack) -> Stack {
        self.depth = match (self.depth, other.depth) {
            (Depth::Foreign, _) | (_, Depth::Foreign) => Depth::Foreign,
            (a, b) if a == b => a,
            (Depth::Known(_), Depth::Known(_)) | (Depth::Uneven, _) | (_, Depth::Uneven) => Depth::Uneven,
            _ => Depth::Lost,
        };
        for register in 0..self.pointers.len() {
            self.pointers[register].take_if(|own| Some(*own) != other.pointers[register]);
            self.numbers[register].take_if(|own| Some(*own) != other.numbers[register]);
        }
        self.room_end.take_if(|own| Some(*own) != other.room_end);
        self.saved_esps = std::array::from_fn(|index| self.saved_esps[index].or(other.saved_esps[index]));
        self
    }

    /// Moves esp, and forgets what that pops.
    pub fn set_depth(&mut self, depth: Depth) {
        self.depth = depth;
        let Depth::Known(top) = depth else { return };
        self.room_end.take_if(|end| *end <= top);
        self.saved_esps = self.saved_esps.map(|slot| slot.filter(|slot| *slot >= top));
    }

    pub fn pointer(&self, register: Register) -> Option<Pointer> {
        match (register, self.depth) {
            (Register::ESP, Depth::Known(offset)) => Some(Pointer { offset, below: true }),
            _ => register.is_gpr32().then(|| self.pointers[register.number()]).flatten(),
        }
    }
}

impl Depth {
    pub fn plus(self, change: i32) -> Depth {
        if let Depth::Known(offset) = self { Depth::Known(offset.wrapping_add(change)) } else { self }
    }
}
