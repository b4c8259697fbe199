//! An emulator's process, and the clients that talk to it.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use cfnkit_testing::{Environment, REGION};
use serde_json::Value;
use tempfile::TempDir;

use crate::eventually;
use crate::tools::{installed, run};

/// An empty local AWS on a free loopback port. Dropping it stops it, and shows its log if a test is failing.
pub struct Emulator {
    /// An [`Account`](crate::Account) has none.
    server: Option<Child>,
    workspace: Workspace,
}

impl Emulator {
    /// Starts moto, for the services that ministack lacks.
    ///
    /// Never deploy a stack or invoke a function there: moto would look for Docker.
    pub fn moto() -> Self {
        Self::start("moto_server", |moto, port| moto.args(["--host", "127.0.0.1", "--port", port]))
    }

    /// Starts `tool`, which `configure` tells its port, and waits until it listens.
    pub(crate) fn start(
        tool: &str,
        configure: impl for<'a> FnOnce(&'a mut Command, &str) -> &'a mut Command,
    ) -> Self {
        let port = free_port().to_string();
        let workspace = Workspace::new(Some(&format!("http://127.0.0.1:{port}")), REGION, String::new());
        let log = File::create(workspace.log()).expect("a log file");
        let server = configure(&mut workspace.command(tool), &port)
            .stdout(log.try_clone().expect("a second handle on the log"))
            .stderr(log)
            .spawn()
            .expect("the emulator starts");

        // Its own log says when it listens. A connection would not prove whose port it is.
        let mut aws = Self { server: Some(server), workspace };
        let listening = format!("Running on {}", aws.endpoint());
        eventually(&format!("{tool} to listen"), || {
            assert!(matches!(aws.server.as_mut().map(Child::try_wait), Some(Ok(None))), "{tool} exited");
            aws.log().contains(&listening).then_some(())
        });
        aws
    }

    /// The same clients for what is already there: an emulator at `endpoint`, or else AWS.
    pub(crate) fn attach(endpoint: Option<&str>, region: &str, prefix: String) -> Self {
        Self { server: None, workspace: Workspace::new(endpoint, region, prefix) }
    }

    /// What to call a stack, bucket, queue or topic, so that an [`Account`](crate::Account) deletes it.
    pub fn name(&self, name: &str) -> String {
        format!("{}{name}", self.workspace.prefix)
    }

    pub(crate) fn region(&self) -> &str {
        &self.workspace.region
    }

    /// Whether it was there before the test, and will be after it.
    pub(crate) fn is_attached(&self) -> bool {
        self.server.is_none()
    }

    pub(crate) fn is_aws(&self) -> bool {
        self.workspace.endpoint.is_none()
    }

    /// Its URL.
    pub fn endpoint(&self) -> &str {
        self.workspace.endpoint.as_deref().expect("an emulator")
    }

    /// An installed tool, set up to reach this emulator and nothing else.
    pub fn command(&self, tool: &str) -> Command {
        self.workspace.command(tool)
    }

    /// The same for a program that is not one of the installed tools.
    pub fn program(&self, program: &Path) -> Command {
        self.workspace.program(program)
    }

    /// Runs the AWS CLI and returns its reply, which is null if it printed nothing.
    #[track_caller]
    pub fn cli(&self, arguments: &[&str]) -> Value {
        self.try_cli(arguments).unwrap_or_else(|output| panic!("{output}"))
    }

    /// Runs the AWS CLI where it may fail. The error is all that it printed.
    pub fn try_cli(&self, arguments: &[&str]) -> Result<Value, String> {
        let reply = run(self.command("aws").args(["--output", "json"]).args(arguments))?;
        if reply.trim().is_empty() {
            return Ok(Value::Null);
        }
        Ok(serde_json::from_str(&reply).unwrap_or_else(|error| panic!("{error} in {reply}")))
    }

    /// Writes a file in the temporary folder that the tools run in.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.workspace.folder.path().join(name);
        fs::create_dir_all(path.parent().expect("a folder")).expect("a new folder");
        fs::write(&path, content).expect("a new file");
        path
    }

    /// Reads a file that a tool wrote in that folder.
    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.workspace.folder.path().join(name)).expect("the tool's file")
    }

    /// Stores an object.
    pub fn upload(&self, bucket: &str, key: &str, content: &[u8]) {
        self.write("upload", content);
        self.cli(&["s3api", "put-object", "--bucket", bucket, "--key", key, "--body", "upload"]);
    }

    /// An object's content, if there is such an object.
    pub fn download(&self, bucket: &str, key: &str) -> Option<Vec<u8>> {
        match self.try_cli(&["s3api", "get-object", "--bucket", bucket, "--key", key, "download"]) {
            Ok(_) => Some(self.read("download")),
            Err(output) if output.contains("(NoSuchKey)") => None,
            Err(output) => panic!("{output}"),
        }
    }

    fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.workspace.log()).unwrap_or_default()).into_owned()
    }
}

impl Drop for Emulator {
    fn drop(&mut self) {
        let Some(server) = &mut self.server else { return };
        // The functions that it runs exit when they lose their connection to it.
        let _ = server.kill();
        let _ = server.wait();
        if std::thread::panicking() {
            eprintln!("the emulator's log:\n{}", self.log());
        }
    }
}

/// All that a tool gets to see: a temporary folder and one endpoint.
struct Workspace {
    folder: TempDir,
    /// None is AWS, with this shell's credentials.
    endpoint: Option<String>,
    region: String,
    prefix: String,
}

impl Workspace {
    fn new(endpoint: Option<&str>, region: &str, prefix: String) -> Self {
        let folder = TempDir::new().expect("a temporary folder");
        Self { folder, endpoint: endpoint.map(str::to_owned), region: region.to_owned(), prefix }
    }

    fn command(&self, tool: &str) -> Command {
        let mut command = self.program(&installed(&format!("venv/bin/{tool}")));
        if let ("aws", Some(endpoint)) = (tool, &self.endpoint) {
            // For SQS and some other services it ignores AWS_ENDPOINT_URL, and obeys only this.
            command.args(["--endpoint-url", endpoint]);
        }
        command
    }

    fn program(&self, program: &Path) -> Command {
        let folder = self.folder.path();
        let mut command = Command::new(program);
        match &self.endpoint {
            Some(endpoint) => self.confine(&mut command, endpoint),
            None => command.env("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "true").env("SAM_CLI_TELEMETRY", "0"),
        };
        command
            .current_dir(folder)
            .stdin(Stdio::null())
            .envs([("AWS_REGION", &self.region), ("AWS_DEFAULT_REGION", &self.region)])
            .env("__SAM_CLI_APP_DIR", installed("sam"));
        command
    }

    fn confine<'a>(&self, command: &'a mut Command, endpoint: &str) -> &'a mut Command {
        let folder = self.folder.path();
        command
            .env_clear()
            .envs(Environment::loopback(endpoint))
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .envs([("HOME", folder), ("TMPDIR", folder)])
            // Given a Docker engine, ministack removes the containers of other ministacks as it starts.
            .env("DOCKER_HOST", format!("unix://{}/no-docker", folder.display()))
            // Real AWS is HTTPS and the emulators are not, so a call that ignores the endpoint fails here.
            .env("HTTPS_PROXY", endpoint)
            .env("SAM_CLI_POLL_DELAY", "0.2")
    }

    fn log(&self) -> PathBuf {
        self.folder.path().join("emulator.log")
    }
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").and_then(|socket| socket.local_addr()).expect("a free port").port()
}
