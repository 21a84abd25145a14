//! What Windows demands of a PE32 file and Wine does not, checked with a parser that the product does not use.

use object::read::pe::{ImageNtHeaders, PeFile32};
use object::{LittleEndian as LE, pe};

/// Panics unless `bytes` are a well-formed PE32 file.
#[track_caller]
pub fn check_structure(bytes: &[u8]) {
    let file = PeFile32::parse(bytes).expect("the headers should parse");
    let optional = file.nt_headers().optional_header();
    let (in_memory, in_file) = (optional.section_alignment.get(LE), optional.file_alignment.get(LE));
    let headers = optional.size_of_headers.get(LE);
    let table = file.section_table();
    let table_start = file.dos_header().nt_headers_offset() as usize
        + 24
        + usize::from(file.nt_headers().file_header().size_of_optional_header.get(LE));
    assert!(table_start + 40 * table.len() <= headers as usize, "the section table overruns the headers");
    assert_eq!(headers % in_file, 0, "the headers are not padded");

    let (mut next_address, mut next_offset) = (headers.next_multiple_of(in_memory), headers);
    for section in table.iter() {
        let name = String::from_utf8_lossy(section.raw_name());
        let (offset, stored) = (section.pointer_to_raw_data.get(LE), section.size_of_raw_data.get(LE));
        assert_eq!(section.virtual_address.get(LE), next_address, "{name} does not follow the section before it");
        assert_ne!(section.virtual_size.get(LE), 0, "{name} is empty");
        next_address += section.virtual_size.get(LE).next_multiple_of(in_memory);
        if stored != 0 {
            assert!(offset >= next_offset, "{name} overlaps what the file holds before it");
            assert_eq!((offset % in_file, stored % in_file), (0, 0), "{name} is not aligned in the file");
            next_offset = offset + stored;
            assert!(next_offset as usize <= bytes.len(), "the file ends inside {name}");
        }
        // The section's flags are its last dword; these two are "executable" and "writable".
        let flags = object::bytes_of(section)[39];
        assert!(!name.starts_with(".qs") || flags & 0xA0 != 0xA0, "{name} is both writable and executable");
    }
    assert_eq!(optional.size_of_image.get(LE), next_address, "the image's size is not that of its sections");

    let mut blocks = file.data_directories().relocation_blocks(bytes, &table).expect("relocations should parse");
    while let Some(block) = blocks.as_mut().and_then(|blocks| blocks.next().expect("a block should parse")) {
        assert_eq!((block.virtual_address() % 0x1000, block.size() % 4), (0, 0), "a block is not aligned");
        for relocation in block {
            assert!(relocation.virtual_address + 4 <= next_address, "a relocation lies outside the image");
        }
    }
    check_imports(&file);
    check_slots_can_be_filled(bytes);
    if let Some(signature) = file.data_directory(pe::IMAGE_DIRECTORY_ENTRY_SECURITY) {
        let (offset, size) = signature.address_range();
        assert!(offset >= next_offset && (offset + size) as usize <= bytes.len(), "the signature is not in the file");
    }
    let stated = optional.check_sum.get(LE);
    assert!(stated == 0 || stated == checksum(bytes, file.dos_header().nt_headers_offset()), "the checksum is wrong");
}

fn check_imports(file: &PeFile32<'_>) {
    let Some(table) = file.import_table().expect("the import table should parse") else { return };
    let stored = |rva| file.section_table().pe_data_at(file.data(), rva).expect("an import lies outside the file");
    let first_dword = |rva| u32::from_le_bytes(*stored(rva).first_chunk().unwrap());
    let mut descriptors = table.descriptors().unwrap();
    while let Some(descriptor) = descriptors.next().expect("an import should parse") {
        assert!(stored(descriptor.name.get(LE))[0].is_ascii_graphic(), "a DLL has no name");
        let (list, slots) = (descriptor.original_first_thunk.get(LE), descriptor.first_thunk.get(LE));
        if list != 0 && descriptor.time_date_stamp.get(LE) == 0 {
            assert_eq!(first_dword(slots), first_dword(list), "an import's slot does not name its function");
        }
    }
}

/// Windows makes the IAT directory writable while it fills in imports; without one, the import directory's section.
#[track_caller]
pub fn check_slots_can_be_filled(bytes: &[u8]) {
    let file = PeFile32::parse(bytes).unwrap();
    let Some(directory) = file.data_directory(pe::IMAGE_DIRECTORY_ENTRY_IMPORT) else { return };
    let section_of = |rva| file.section_table().section_containing(rva).expect("an import lies in no section");
    let (start, size) = match file.data_directory(pe::IMAGE_DIRECTORY_ENTRY_IAT) {
        Some(iat) => iat.address_range(),
        None => section_of(directory.address_range().0).pe_address_range(),
    };
    let mut descriptors = file.import_table().unwrap().unwrap().descriptors().unwrap();
    while let Some(descriptor) = descriptors.next().unwrap() {
        let first = descriptor.first_thunk.get(LE);
        let thunks = file.section_table().pe_data_at(bytes, first).unwrap().chunks(4);
        let end = first + 4 * thunks.take_while(|thunk| *thunk != [0; 4]).count() as u32;
        let is_writable = object::bytes_of(section_of(first))[39] & 0x80 != 0;
        assert!(
            first == end || is_writable || start <= first && end <= start + size,
            "the slots at {first:#x} are read-only"
        );
    }
}

fn checksum(bytes: &[u8], nt_offset: u32) -> u32 {
    let field = (nt_offset as usize + 0x58) / 2;
    let mut sum = 0u32;
    let mut index = 0;
    while 2 * index < bytes.len() {
        if index != field && index != field + 1 {
            let high = if 2 * index + 1 < bytes.len() { bytes[2 * index + 1] } else { 0 };
            sum += bytes[2 * index] as u32 + ((high as u32) << 8);
            sum = (sum & 0xFFFF) + (sum >> 16);
        }
        index += 1;
    }
    sum + bytes.len() as u32
}

/// What the file holds after its last section, up to its signature.
pub fn trailing_data(bytes: &[u8]) -> &[u8] {
    let file = PeFile32::parse(bytes).unwrap();
    let signature = file.data_directory(pe::IMAGE_DIRECTORY_ENTRY_SECURITY);
    let end = signature.map_or(bytes.len(), |signature| signature.address_range().0 as usize);
    &bytes[file.section_table().max_section_file_offset() as usize..end]
}
