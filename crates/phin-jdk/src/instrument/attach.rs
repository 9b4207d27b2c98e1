//! The VM's side of the JDK's attach protocol, by which `VirtualMachine.attach`, and so Byte Buddy, loads an agent.
//!
//! A client creates a file `.attach_pidN` and sends SIGQUIT. Only then does the VM listen, on the Unix socket
//! `/tmp/.java_pidN`, and only to its own user. A request is five strings that end in NUL: the protocol's version, a
//! command and three arguments. The answer is a line with a status, and then the command's output.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process;
use std::time::Duration;

use phin_vm::{Handle, JResult, KnownMethod, Thread, vm};

use super::start::{Failure, Occasion, start};
use crate::{management, system};

const LONGEST_REQUEST: u64 = 4 << 10;
const PATIENCE: Duration = Duration::from_secs(10);
/// The statuses and the results of loading that clients know.
const FAILED: i32 = -1;
const BAD_JAR: i32 = 100;
const BAD_VERSION: i32 = 101;
const NOT_ON_CLASS_PATH: i32 = 101;
const START_FAILED: i32 = 102;

const SUPPORT: &str = "jdk/internal/vm/VMSupport";
static PROPERTIES: KnownMethod = KnownMethod::new(SUPPORT, "serializePropertiesToByteArray", "()[B");
static AGENT_PROPERTIES: KnownMethod = KnownMethod::new(SUPPORT, "serializeAgentPropertiesToByteArray", "()[B");
static PRINT_TRACE: KnownMethod = KnownMethod::new("java/lang/Throwable", "printStackTrace", "()V");

fn socket_path() -> PathBuf {
    format!("/tmp/.java_pid{}", process::id()).into()
}

fn is_trusted(user: libc::uid_t) -> bool {
    // SAFETY: `geteuid` has no preconditions.
    user == 0 || user == unsafe { libc::geteuid() }
}

/// Tells whether a SIGQUIT came from a client, rather than to ask for a thread dump. `group` is a global handle.
pub(crate) fn listen_if_asked(group: Handle) -> bool {
    let trigger = format!(".attach_pid{}", process::id());
    let holds_trigger = |folder| Path::new(folder).join(&trigger).metadata().is_ok_and(|file| is_trusted(file.uid()));
    if !vm().options.attach || ![".", "/tmp"].into_iter().any(holds_trigger) {
        return false;
    }
    if let Err(error) = listen(group.address()) {
        eprintln!("phin: warning: cannot listen on {}: {error}", socket_path().display());
    }
    true
}

fn listen(group: usize) -> io::Result<()> {
    extern "C" fn remove_socket() {
        _ = fs::remove_file(socket_path());
    }
    // A client that repeats its signal finds the VM already listening.
    static IS_LISTENING: parking_lot::Mutex<bool> = parking_lot::Mutex::new(false);
    let mut is_listening = IS_LISTENING.lock();
    if *is_listening && socket_path().exists() {
        return Ok(());
    }
    // A client refuses a socket that others may use, so it must not see this one too early.
    let draft = socket_path().with_extension("tmp");
    _ = fs::remove_file(&draft);
    let listener = UnixListener::bind(&draft)?;
    fs::set_permissions(&draft, Permissions::from_mode(0o600))?;
    fs::rename(&draft, socket_path())?;
    // SAFETY: the function may run at any time.
    unsafe { libc::atexit(remove_socket) };
    let serve = move || {
        // SAFETY: the handle is global, and is never deleted.
        let group = unsafe { Handle::from_address(group) };
        let Ok(thread) = system::attach_current_thread(Some(b"Attach Listener"), group, true) else { return };
        for mut client in listener.incoming().map_while(Result::ok).filter(is_from_trusted_user) {
            let Ok(request) = read_request(&client) else { continue };
            // SAFETY: attaching left this thread in native code.
            let (status, output) = unsafe { thread.enter_from_native(|t| t.scope(|t| answer(t, &request))) };
            _ = client.write_all(&[format!("{status}\n").as_bytes(), &output].concat());
        }
    };
    std::thread::Builder::new().stack_size(crate::main_stack_size(&vm().options)).spawn(serve)?;
    *is_listening = true;
    Ok(())
}

fn is_from_trusted_user(client: &UnixStream) -> bool {
    let (mut peer, mut size) = (libc::ucred { pid: 0, uid: 0, gid: 0 }, size_of::<libc::ucred>() as libc::socklen_t);
    // SAFETY: `peer` has the size that is stated.
    let status = unsafe {
        libc::getsockopt(client.as_raw_fd(), libc::SOL_SOCKET, libc::SO_PEERCRED, (&raw mut peer).cast(), &mut size)
    };
    status == 0 && is_trusted(peer.uid)
}

fn read_request(client: &UnixStream) -> io::Result<[Vec<u8>; 5]> {
    client.set_read_timeout(Some(PATIENCE))?;
    client.set_write_timeout(Some(PATIENCE))?;
    let (mut input, mut request) = (BufReader::new(client.take(LONGEST_REQUEST)), <[Vec<u8>; 5]>::default());
    for text in &mut request {
        input.read_until(0, text)?;
        text.pop().filter(|&last| last == 0).ok_or(io::ErrorKind::UnexpectedEof)?;
    }
    Ok(request)
}

fn answer(t: &mut Thread, [version, command, first, _, third]: &[Vec<u8>; 5]) -> (i32, Vec<u8>) {
    let refusal = |text: String| (FAILED, (text + "\n").into_bytes());
    let serialised = |t: &mut Thread, method: &KnownMethod| -> JResult<Vec<u8>> {
        method.call(t, &[]).map(|bytes| t.get(bytes.object()).elements::<u8>().to_vec())
    };
    let output = match &**command {
        _ if version != b"1" => return (BAD_VERSION, Vec::new()),
        b"load" if first != b"instrument" => return refusal("phin does not support native agents".into()),
        b"load" if vm().options.dynamic_agents == Some(false) => {
            return refusal(
                "Dynamic agent loading is not enabled. Use -XX:+EnableDynamicAgentLoading to launch target VM.".into(),
            );
        }
        b"load" if !crate::versions::MODULES.apply() => Ok(format!("{}\n", load_agent(t, third)).into_bytes()),
        b"load" => Ok(format!("return code: {}\n", load_agent(t, third)).into_bytes()),
        b"properties" => serialised(t, &PROPERTIES),
        b"agentProperties" => serialised(t, &AGENT_PROPERTIES),
        b"threaddump" => management::run_command(t, "Thread.print").map(String::into_bytes),
        b"jcmd" => management::run_command(t, &String::from_utf8_lossy(first)).map(String::into_bytes),
        _ => return refusal(format!("Operation {} not recognized!", String::from_utf8_lossy(command))),
    };
    output.map_or_else(|thrown| refusal(t.describe_exception(t.get(t.catch(thrown)))), |output| (0, output))
}

/// `option` has the form of `-javaagent`'s.
fn load_agent(t: &mut Thread, option: &[u8]) -> i32 {
    let mut parts = option.splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
    let Err(failure) = start(t, Occasion::Attach, Path::new(parts.next().unwrap_or_default()), parts.next()) else {
        return 0;
    };
    let (code, thrown) = match failure {
        Failure::BadJar(message) => {
            eprintln!("{message}");
            return BAD_JAR;
        }
        Failure::NotOnClassPath(thrown) => (NOT_ON_CLASS_PATH, thrown),
        Failure::Threw(thrown) => (START_FAILED, thrown),
    };
    let exception = t.catch(thrown);
    _ = PRINT_TRACE.call(t, &[exception.into()]).map_err(|thrown| t.catch(thrown));
    code
}
