//! Makes a DLL from nothing: one section of read-only bytes, to which code is added as it is to a game.

use pelite::image::{
    IMAGE_DLLCHARACTERISTICS_DYNAMIC_BASE, IMAGE_DLLCHARACTERISTICS_NX_COMPAT, IMAGE_FILE_32BIT_MACHINE,
    IMAGE_FILE_DLL, IMAGE_FILE_EXECUTABLE_IMAGE, IMAGE_FILE_LARGE_ADDRESS_AWARE, IMAGE_FILE_MACHINE_I386,
    IMAGE_NT_HEADERS_SIGNATURE, IMAGE_NT_HEADERS32, IMAGE_NT_OPTIONAL_HDR32_MAGIC, IMAGE_NUMBEROF_DIRECTORY_ENTRIES,
    IMAGE_OPTIONAL_HEADER32, IMAGE_SECTION_HEADER, IMAGE_SUBSYSTEM_WINDOWS_GUI,
};

use super::headers::Headers;
use super::write::READ_ONLY;
use super::{Image, PAGE};
use crate::{Result, Va};

const BASE: u32 = 0x1000_0000;
const HEADERS_SIZE: u32 = 0x400;
const FILE_ALIGNMENT: u32 = 0x200;

/// Where [`holding`] puts its bytes.
pub const CONTENT: Va = Va(BASE + PAGE);

/// A DLL that holds `content`, which is not empty, and has no code yet.
pub fn holding(content: &[u8]) -> Result<Image> {
    let stored = (content.len() as u32).next_multiple_of(FILE_ALIGNMENT);
    let section = IMAGE_SECTION_HEADER {
        Name: *b".rdata\0\0",
        VirtualSize: content.len() as u32,
        VirtualAddress: PAGE,
        SizeOfRawData: stored,
        PointerToRawData: HEADERS_SIZE,
        Characteristics: READ_ONLY,
        ..dataview::zeroed()
    };
    let directories = vec![dataview::zeroed(); IMAGE_NUMBEROF_DIRECTORY_ENTRIES];

    let mut nt: IMAGE_NT_HEADERS32 = dataview::zeroed();
    nt.Signature = IMAGE_NT_HEADERS_SIGNATURE;
    nt.FileHeader.Machine = IMAGE_FILE_MACHINE_I386;
    nt.FileHeader.NumberOfSections = 1;
    nt.FileHeader.SizeOfOptionalHeader = (size_of::<IMAGE_OPTIONAL_HEADER32>() + size_of_val(&*directories)) as u16;
    nt.FileHeader.Characteristics =
        IMAGE_FILE_EXECUTABLE_IMAGE | IMAGE_FILE_32BIT_MACHINE | IMAGE_FILE_LARGE_ADDRESS_AWARE | IMAGE_FILE_DLL;
    let optional = &mut nt.OptionalHeader;
    optional.Magic = IMAGE_NT_OPTIONAL_HDR32_MAGIC;
    optional.ImageBase = BASE;
    optional.SectionAlignment = PAGE;
    optional.FileAlignment = FILE_ALIGNMENT;
    optional.OperatingSystemVersion.Major = 4;
    optional.SubsystemVersion.Major = 4;
    optional.SizeOfInitializedData = stored;
    optional.SizeOfImage = PAGE + stored.next_multiple_of(PAGE);
    optional.SizeOfHeaders = HEADERS_SIZE;
    optional.Subsystem = IMAGE_SUBSYSTEM_WINDOWS_GUI;
    optional.DllCharacteristics = IMAGE_DLLCHARACTERISTICS_DYNAMIC_BASE | IMAGE_DLLCHARACTERISTICS_NX_COMPAT;
    optional.NumberOfRvaAndSizes = directories.len() as u32;

    let mut file = b"MZ".to_vec();
    file.resize(HEADERS_SIZE as usize, 0);
    Headers { offset: 0x80, nt, directories, sections: vec![section] }.write(&mut file);
    file.extend(content);
    file.resize((HEADERS_SIZE + stored) as usize, 0);
    Image::parse(file)
}

/// Makes the function at `entry` the one that Windows calls when it loads the DLL in `file`.
pub fn set_entry(file: &mut [u8], entry: Va) -> Result<()> {
    let mut headers = Headers::parse(file)?;
    headers.nt.OptionalHeader.AddressOfEntryPoint = entry - Va(BASE);
    headers.write(file);
    Ok(())
}
