//! Rebuilds the crate when a file is added to the embedded rules.

fn main() {
    println!("cargo::rerun-if-changed=rules");
    println!("cargo::rerun-if-changed=patches");
}
