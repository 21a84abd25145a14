//! Finds games in the user's Steam libraries.

use std::path::PathBuf;

/// The folder of the Steam app with this ID. A Steam or a library that cannot be read is passed over.
pub fn folder_of_app(id: u32) -> Option<PathBuf> {
    steamlocate::locate_all().ok()?.iter().find_map(|steam| {
        let (app, library) = steam.find_app(id).ok()??;
        Some(library.resolve_app_dir(&app)).filter(|folder| folder.is_dir())
    })
}
