//! Gives the shared library its name, so that a program which links it by path does not record that path.

fn main() {
    match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("linux") => println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libcellrt.so"),
        Ok("macos") => {
            println!("cargo::rustc-cdylib-link-arg=-Wl,-install_name,@rpath/libcellrt.dylib")
        }
        _ => {}
    }
}
