//! The command lines of `check` and `why`. Options that java has keep java's spelling.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use phin_classfile::mutf8;

use crate::check;
use crate::supply::Target;
use crate::text::internal_name;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Command {
    Check,
    Why,
}

#[derive(Clone, Copy, Default)]
pub(super) enum Format {
    #[default]
    Text,
    Json,
    Sarif,
}

#[derive(Default)]
pub(super) struct Arguments {
    pub target: Target,
    pub jdk: Option<PathBuf>,
    /// The class or resource that `why` is about.
    pub subject: Option<String>,
    pub check: check::Options,
    pub format: Format,
    pub baseline: Option<PathBuf>,
    pub write_baseline: Option<PathBuf>,
}

impl Command {
    pub fn name(self) -> &'static str {
        if self == Self::Check { "check" } else { "why" }
    }

    pub fn help(self) -> String {
        let own = if self == Self::Check { include_str!("check.txt") } else { include_str!("why.txt") };
        own.replace("{application}\n", include_str!("application.txt"))
    }
}

impl Arguments {
    /// `None` asks for help. `inherited` is the value of `CLASSPATH`.
    pub fn parse(
        command: Command,
        words: impl IntoIterator<Item = OsString>,
        inherited: Option<OsString>,
    ) -> Result<Option<Self>, String> {
        let (mut arguments, mut words) = (Self::default(), words.into_iter());
        while let Some(word) = words.next() {
            let bytes = word.as_bytes();
            let equals = bytes.iter().position(|&byte| byte == b'=').filter(|_| bytes.starts_with(b"--"));
            let name = String::from_utf8_lossy(&bytes[..equals.unwrap_or(bytes.len())]);
            let attached = equals.map(|at| OsStr::from_bytes(&bytes[at + 1..]).to_owned());
            match &*name {
                "-h" | "-help" | "--help" | "-?" => return Ok(None),
                "--all" if attached.is_none() => arguments.check.all = true,
                "--enable-preview" if attached.is_none() => arguments.check.preview_enabled = true,
                _ if name.starts_with('-') => {
                    arguments.set(command, &name, || {
                        attached.or_else(|| words.next()).ok_or_else(|| format!("{name} needs a value"))
                    })?;
                }
                _ if command == Command::Why && arguments.subject.is_none() => {
                    arguments.subject = Some(name.into_owned())
                }
                _ => arguments.set_file(word)?,
            }
        }
        let target = &mut arguments.target;
        if target.file.is_some() && target.class_path.is_some() {
            return Err("give -cp or a file, not both; for a container's jars use --provided".to_owned());
        }
        if command == Command::Why && arguments.subject.as_ref().is_none_or(String::is_empty) {
            return Err("name a class or resource".to_owned());
        }
        if target.file.is_none() && target.class_path.is_none() && target.modules.module_path.is_none() {
            // The current folder is java's default, but checking all of it unasked would be a surprise.
            let has_purpose = command == Command::Why || !arguments.check.main_classes.is_empty();
            target.class_path =
                Some(inherited.or(has_purpose.then(|| ".".into())).ok_or("name a jar, WAR or EAR, or give -cp or -p")?);
        }
        Ok(Some(arguments))
    }

    fn set(
        &mut self,
        command: Command,
        option: &str,
        value: impl FnOnce() -> Result<OsString, String>,
    ) -> Result<(), String> {
        let text = |value: OsString| value.to_string_lossy().into_owned();
        let class = |name: &str| internal_name(&mutf8::from_str(name));
        let (modules, is_check) = (&mut self.target.modules, command == Command::Check);
        match option {
            "-cp" | "-classpath" | "--class-path" => self.target.class_path = Some(value()?),
            "-jar" => self.set_file(value()?)?,
            "--provided" => {
                let mut provided = self
                    .target
                    .provided
                    .take()
                    .map(|earlier| [earlier, ":".into()].join(OsStr::new("")))
                    .unwrap_or_default();
                provided.push(value()?);
                self.target.provided = Some(provided);
            }
            "--jdk" => self.jdk = Some(value()?.into()),
            "-p" | "--module-path" => modules.module_path = Some(value()?),
            "-m" | "--module" => {
                let value = text(value()?);
                let (module, main) =
                    value.split_once('/').map_or((&*value, None), |(module, main)| (module, Some(main)));
                modules.main_module = Some(module.to_owned());
                self.check.main_classes.extend(main.map(class));
            }
            "--add-modules" => modules.add_modules.extend(text(value()?).split(',').map(str::to_owned)),
            "--add-exports" | "--add-opens" => modules.add_exports.push(text(value()?)),
            "--add-reads" => modules.add_reads.push(text(value()?)),
            "--main" if is_check => self.check.main_classes.push(class(&text(value()?))),
            "--baseline" if is_check => self.baseline = Some(value()?.into()),
            "--write-baseline" if is_check => self.write_baseline = Some(value()?.into()),
            "--format" if is_check => {
                self.format = match &*text(value()?) {
                    "text" => Format::Text,
                    "json" => Format::Json,
                    "sarif" => Format::Sarif,
                    other => return Err(format!("--format takes text, json or sarif, not {other}")),
                }
            }
            _ => return Err(format!("unknown option {option}")),
        }
        Ok(())
    }

    fn set_file(&mut self, file: OsString) -> Result<(), String> {
        if self.target.file.is_some() || self.target.class_path.is_some() {
            return Err(format!(
                "unexpected argument {}: quote a wildcard, as in -cp 'lib/*', and name a class with --main",
                file.display()
            ));
        }
        self.target.file = Some(file.into());
        Ok(())
    }
}
