//! The diagnostic commands that `DiagnosticCommandMBean` offers.

use std::ffi::{CStr, c_char};
use std::ptr;

use phin_vm::{Handle, JResult, Thread, errors, vm};

use super::flags::flags;
use super::{dump, new_strings, text_of};
use crate::boundary::Env;
use crate::jni::jni;

struct Command {
    name: &'static CStr,
    description: &'static CStr,
    impact: &'static CStr,
    /// The name and description of its one switch, whose value `run` gets.
    option: Option<(&'static CStr, &'static CStr)>,
    run: fn(&mut Thread, bool) -> String,
}

static COMMANDS: [Command; 4] = [
    Command {
        name: c"GC.run",
        description: c"Collects the whole heap.",
        impact: c"Medium",
        option: None,
        run: |t, _| {
            t.collect(false, "Diagnostic Command");
            String::new()
        },
    },
    Command {
        name: c"Thread.print",
        description: c"Shows the stack of each thread.",
        impact: c"Medium",
        option: Some((c"-l", c"also show the java.util.concurrent locks that each thread owns")),
        run: dump::thread_dump,
    },
    Command {
        name: c"VM.flags",
        description: c"Shows the flags that differ from their defaults.",
        impact: c"Low",
        option: Some((c"-all", c"show every flag")),
        run: |_, all| {
            flags().iter().filter(|flag| all || !flag.is_default()).map(|flag| format!("{flag} ")).collect::<String>()
                + "\n"
        },
    },
    Command {
        name: c"VM.version",
        description: c"Shows the versions of the VM and of the JDK.",
        impact: c"Low",
        option: None,
        run: |_, _| format!("phin version {}\nJDK {}\n", env!("CARGO_PKG_VERSION"), vm().jdk.version()),
    },
];

impl Command {
    fn help(&self) -> String {
        let [name, description, impact] = [self.name, self.description, self.impact].map(CStr::to_string_lossy);
        let option = self.option.map(|option| <[_; 2]>::from(option).map(CStr::to_string_lossy).join(" : "));
        let options = option.map(|option| format!("\nOptions:\n\t{option}\n")).unwrap_or_default();
        format!("{name}\n{description}\n\nImpact: {impact}\n{options}")
    }
}

/// A `dcmdInfo`.
#[repr(C)]
pub(super) struct CommandInfo {
    /// The name, description and impact, then the class, name and action of the permission that it needs.
    texts: [*const c_char; 6],
    option_count: i32,
    enabled: bool,
}

/// A `dcmdArgInfo`.
#[repr(C)]
pub(super) struct OptionInfo {
    /// The name, description, type and default.
    texts: [*const c_char; 4],
    mandatory: bool,
    is_named: bool,
    repeats: bool,
    position: i32,
}

fn find(t: &mut Thread, name: &str) -> JResult<&'static Command> {
    let command = COMMANDS.iter().find(|command| command.name.to_bytes() == name.as_bytes());
    command.ok_or_else(|| t.throw(errors::ILLEGAL_ARGUMENT, "Unknown diagnostic command"))
}

/// The set of commands never changes, so there is nothing to notify of.
pub(super) extern "C" fn set_command_notifications(_: Env, _: u8) {}

jni! {
    entry fn get_commands(t) -> Handle {
        new_strings(t, COMMANDS.iter().map(|command| command.name.to_str().expect("a command's name is ASCII")))
    }

    entry fn describe_commands(t, names: Handle, results: *mut CommandInfo) {
        for index in 0..t.get(names).length() {
            let name = text_of(t, t.handle(t.get(names).element(index)))?;
            let Command { name, description, impact, option, .. } = find(t, &name)?;
            let permission = c"java.lang.management.ManagementPermission";
            let [a, b, c, d, e] = [name, description, impact, permission, c"monitor"].map(CStr::as_ptr);
            let (texts, option_count) = ([a, b, c, d, e, ptr::null()], option.is_some().into());
            // SAFETY: the library has room for a result for each name.
            unsafe { results.add(index).write(CommandInfo { texts, option_count, enabled: true }) };
        }
        Ok(())
    }

    entry fn describe_command_options(t, name: Handle, results: *mut OptionInfo) {
        let name = text_of(t, name)?;
        if let Some((name, description)) = find(t, &name)?.option {
            let texts = [name, description, c"BOOLEAN", c"false"].map(CStr::as_ptr);
            let info = OptionInfo { texts, mandatory: false, is_named: true, repeats: false, position: -1 };
            // SAFETY: the library has room for the options that the command was said to have.
            unsafe { results.write(info) };
        }
        Ok(())
    }

    entry fn execute_command(t, line: Handle) -> Handle {
        let line = text_of(t, line)?;
        let output = run_command(t, &line)?;
        t.new_string(&output)
    }
}

pub(crate) fn run_command(t: &mut Thread, line: &str) -> JResult<String> {
    // The MBean asks for this as it describes each command.
    if let Some(name) = line.strip_prefix("help ") {
        return Ok(find(t, name.trim())?.help());
    }
    let mut words = line.split_whitespace();
    let (command, mut on) = (find(t, words.next().unwrap_or_default())?, false);
    for word in words {
        let (name, value) = word.split_once('=').unwrap_or((word, "true"));
        let is_known = command.option.is_some_and(|option| option.0.to_bytes() == name.as_bytes());
        let value = value.parse().ok().filter(|_| is_known);
        let message = || format!("Unknown argument '{word}' in diagnostic command.");
        on = value.ok_or_else(|| t.throw(errors::ILLEGAL_ARGUMENT, message()))?;
    }
    Ok((command.run)(t, on))
}
