//! The smallest exe that holds some code and data, made in memory.

use quarterstep::Va;
use quarterstep::pe::Image;

/// An exe with `.text` at [`TinyPe::CODE`], its entry point, and `.data` at [`TinyPe::DATA`].
#[derive(Clone, Default)]
pub struct TinyPe {
    code: Vec<u8>,
    data: Vec<u8>,
    zeros: u32,
    relocations: Option<Vec<Va>>,
    header_room: Option<usize>,
}

impl TinyPe {
    pub const BASE: Va = Va(0x40_0000);
    pub const CODE: Va = Va(0x40_1000);
    /// Where the data is, if the code is under 60 KiB. With more, it starts on the page after the code.
    pub const DATA: Va = Va(0x41_0000);

    pub fn new(code: &[u8]) -> TinyPe {
        TinyPe { code: code.to_vec(), ..TinyPe::default() }
    }

    pub fn data(self, data: &[u8]) -> TinyPe {
        TinyPe { data: data.to_vec(), ..self }
    }

    /// Follows the data with zeros that the file does not hold.
    pub fn zeros(self, zeros: u32) -> TinyPe {
        TinyPe { zeros, ..self }
    }

    /// Makes it relocatable, with absolute addresses in these dwords.
    pub fn relocations(self, relocations: &[Va]) -> TinyPe {
        TinyPe { relocations: Some(relocations.to_vec()), ..self }
    }

    /// Leaves this many bytes, rounded down to a multiple of four, between the section table and the first section.
    pub fn header_room(self, bytes: usize) -> TinyPe {
        TinyPe { header_room: Some(bytes), ..self }
    }

    pub fn image(&self) -> Image {
        Image::parse(self.bytes()).unwrap()
    }

    pub fn bytes(&self) -> Vec<u8> {
        let code_size = (self.code.len() as u32).max(Self::DATA - Self::CODE);
        let data_size = (self.data.len() as u32 + self.zeros).max(0x1000);
        let table = self.relocation_table();
        let mut sections = vec![
            (b".text\0\0\0", &self.code, code_size, 0x6000_0020),
            (b".data\0\0\0", &self.data, data_size, 0xC000_0040),
        ];
        if !table.is_empty() {
            sections.push((b".reloc\0\0", &table, table.len() as u32, 0x4200_0040));
        }

        let mut file = vec![0; 0x400];
        let nt = self.header_room.map_or(0x80, |room| 0x400 - 0xF8 - 40 * sections.len() - room / 4 * 4);
        let mut rva = Self::CODE - Self::BASE;
        for (index, &(name, bytes, size, flags)) in sections.iter().enumerate() {
            let (header, stored) = (nt + 0xF8 + 40 * index, bytes.len().next_multiple_of(0x200));
            let start = if stored == 0 { 0 } else { file.len() };
            file[header..][..8].copy_from_slice(name);
            put(&mut file, header + 8, &[size, rva, stored as u32, start as u32, 0, 0, 0, flags]);
            if name.starts_with(b".reloc") {
                put(&mut file, nt + 0xA0, &[rva, size]);
            }
            file.extend(bytes);
            file.resize(file.len().next_multiple_of(0x200), 0);
            rva += size.next_multiple_of(0x1000);
        }
        let (file_flags, dll_flags) = if self.relocations.is_some() { (0x102, 0x140) } else { (0x103, 0x100) };
        put(&mut file, 0, &[0x5A4D]);
        put(&mut file, 0x3C, &[nt as u32]);
        // The signature and the file header.
        put(&mut file, nt, &[0x4550, 0x14C | (sections.len() as u32) << 16, 0, 0, 0, 0xE0 | file_flags << 16]);
        // The magic, sizes, entry point, bases and alignments.
        put(&mut file, nt + 0x18, &[0x10B, 0, 0, 0, 0x1000, 0x1000, 0, Self::BASE.0, 0x1000, 0x200]);
        // Versions, the sizes of the image and the headers, no checksum, and the console subsystem.
        put(&mut file, nt + 0x40, &[4, 0, 4, 0, rva, 0x400, 0, 3 | dll_flags << 16]);
        // The stack, the heap, and the number of directories.
        put(&mut file, nt + 0x60, &[0x10_0000, 0x1000, 0x10_0000, 0x1000, 0, 16]);
        file
    }

    /// A block for each address.
    fn relocation_table(&self) -> Vec<u8> {
        let rvas = self.relocations.iter().flatten().map(|&address| address - Self::BASE);
        rvas.flat_map(|rva| [rva & !0xFFF, 12, 0x3000 | rva & 0xFFF]).flat_map(u32::to_le_bytes).collect()
    }
}

fn put(file: &mut [u8], offset: usize, dwords: &[u32]) {
    for (index, dword) in dwords.iter().enumerate() {
        file[offset + 4 * index..][..4].copy_from_slice(&dword.to_le_bytes());
    }
}
