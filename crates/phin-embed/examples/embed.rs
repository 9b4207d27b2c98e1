//! Starts a VM, calls the JDK, and serves a class from memory: `cargo run -p phin-embed --example embed`.

use std::sync::mpsc;

use phin_classfile::AccessFlags;
use phin_classfile::writer::ClassWriter;
use phin_embed::{Error, Event, Value, Vm};

pub fn main() -> Result<(), Error> {
    let (watcher, events) = mpsc::channel();
    let vm = Vm::start(["-Xmx64m"], Some(watcher))?;

    let integer = vm.system_loader()?.load("java.lang.Integer")?;
    let parse = |text| integer.call("parseInt", "(Ljava/lang/String;)I", &[vm.string(text)?.into()]);
    assert!(matches!(parse("42")?, Value::Int(42)));
    assert!(matches!(parse("many"), Err(Error::Thrown(text)) if text.starts_with("java.lang.NumberFormatException")));

    let list = vm.system_loader()?.load("java.util.ArrayList")?.construct("()V", &[])?;
    list.call("add", "(Ljava/lang/Object;)Z", &[vm.string("one")?.into()])?;
    assert_eq!(list.text()?, "[one]");
    // Arguments are checked, so no call can corrupt the heap.
    assert!(matches!(integer.call("parseInt", "(Ljava/lang/String;)I", &[list.into()]), Err(Error::Usage(_))));

    // The bytes could as well come from a database.
    let plugin = ClassWriter::new(AccessFlags::PUBLIC, "demo/Plugin", "java/lang/Thread").finish().ok();
    let loader = vm.loader(move |name| plugin.clone().filter(|_| name == "demo.Plugin"))?;
    let name = loader.load("demo.Plugin")?.object().call("getName", "()Ljava/lang/String;", &[])?;
    assert!(matches!(name, Value::Object(name) if name.text()? == "demo.Plugin"));
    assert!(matches!(loader.load("demo.Absent"), Err(Error::Thrown(text)) if text.contains("ClassNotFoundException")));

    let events: Vec<_> = events.try_iter().collect();
    assert!(events.contains(&Event::Loaded("demo.Plugin".into())));
    println!("The VM reported {} events.", events.len());
    Ok(())
}
