//! Runs the example, which asserts what it shows.

#[path = "../examples/embed.rs"]
mod embed;

fn main() -> Result<(), phin_embed::Error> {
    embed::main()
}
