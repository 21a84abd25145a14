//! Writes the archive that the mod manager Junction VIII imports.

use html_escape::encode_text;

use super::About;

const VERSION: u32 = 0x1_0002;
const DIRECTORY_OFFSET: u32 = 16;
/// The size of a directory entry without its name.
const ENTRY_SIZE: usize = 20;
/// The flags of an archive that is not an update, and of a file that is not compressed.
const PLAIN: u32 = 0;

/// An archive of `files`, which are names and contents.
pub fn archive(files: &[(&str, &[u8])]) -> Vec<u8> {
    let names: Vec<Vec<u8>> = files.iter().map(|(name, _)| super::utf16(name)).collect();
    let mut archive = b"IROS".to_vec();
    archive.extend([VERSION, PLAIN, DIRECTORY_OFFSET, files.len() as u32].map(u32::to_le_bytes).as_flattened());
    let mut offset = archive.len() + names.iter().map(|name| ENTRY_SIZE + name.len()).sum::<usize>();
    for (name, (_, content)) in names.iter().zip(files) {
        archive.extend(((ENTRY_SIZE + name.len()) as u16).to_le_bytes());
        archive.extend((name.len() as u16).to_le_bytes());
        archive.extend(name);
        archive.extend(PLAIN.to_le_bytes());
        archive.extend((offset as u64).to_le_bytes());
        archive.extend((content.len() as u32).to_le_bytes());
        offset += content.len();
    }
    files.iter().for_each(|(_, content)| archive.extend(*content));
    archive
}

/// The `mod.xml` that describes the mod and has the manager load `library`.
pub fn mod_xml(about: &About, library: &str) -> String {
    let elements = [
        ("ID", about.id.clone()),
        ("Name", about.name.clone()),
        ("Author", about.author.clone().unwrap_or_default()),
        ("Version", about.version.clone()),
        ("Description", about.description.clone()),
        ("LoadLibrary", library.to_owned()),
    ];
    let body: String = elements.map(|(tag, text)| format!("  <{tag}>{}</{tag}>\n", encode_text(&text))).concat();
    format!("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<ModInfo>\n{body}</ModInfo>\n")
}
