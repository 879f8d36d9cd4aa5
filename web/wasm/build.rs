//! Constants lie above the stack. With less than the usual megabyte of it, the address of each is a byte shorter.

fn main() {
    println!("cargo::rustc-link-arg=-zstack-size={}", 768 * 1024);
}
