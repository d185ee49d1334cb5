//! A cluster's directory, and the running of PostgreSQL's programs on it.
//!
//! They refuse to run as root, and the user that root picks may be unable to enter the directories above
//! the cluster. So each program gets the cluster's directory already open, and goes in from there.

use crate::port::is_free;
use anyhow::{Context, Result, ensure};
use nix::unistd::{User, geteuid};
use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, chown, fchown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

const DIRECTORY: &str = "cluster";
const DRAFT: &str = "draft-";

pub struct Cluster {
    directory: PathBuf,
    /// The user and group that root hands over to.
    owner: Option<(u32, u32)>,
}

impl Cluster {
    pub fn existing(dir: &Path) -> Result<Option<Self>> {
        let directory = std::path::absolute(dir)?.join(DIRECTORY);
        let Ok(metadata) = directory.metadata() else { return Ok(None) };
        Ok(Some(Self { directory, owner: geteuid().is_root().then_some((metadata.uid(), metadata.gid())) }))
    }

    /// A directory with a password, which counts for nothing until it is published.
    pub fn draft(dir: &Path, password: &str) -> Result<Self> {
        ensure!(Self::existing(dir)?.is_none(), "{} already holds a PostgreSQL cluster", dir.display());
        for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(DRAFT) {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        // A new name, since the program that filled the last draft may have outlived its parent.
        let directory = std::path::absolute(dir)?.join(format!("{DRAFT}{:08x}", rand::random::<u32>()));
        let created = DirBuilder::new().recursive(true).mode(0o700).create(&directory);
        created.with_context(|| format!("cannot create a directory in {}", dir.display()))?;
        let draft = Self { directory, owner: geteuid().is_root().then(unprivileged_user).transpose()? };
        if let Some((user, group)) = draft.owner {
            chown(&draft.directory, Some(user), Some(group))
                .with_context(|| format!("cannot give {} to PostgreSQL's user", draft.directory.display()))?;
        }
        draft.write("password", password)?;
        Ok(draft)
    }

    /// The port is chosen last, since nothing holds it until the server starts.
    pub fn publish(self) -> Result<Self> {
        self.write("port", &lasting_port()?.to_string())?;
        let directory = self.directory.with_file_name(DIRECTORY);
        fs::rename(&self.directory, &directory)?;
        File::open(directory.join(".."))?.sync_all()?;
        Ok(Self { directory, ..self })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.join(name)
    }

    pub fn as_its_user_sees(&self, name: &str) -> PathBuf {
        if self.owner.is_some() { Path::new("/proc/self/fd/9").join(name) } else { self.path(name) }
    }

    pub fn read(&self, name: &str) -> Result<String> {
        let path = self.path(name);
        let text = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(text.trim().into())
    }

    pub fn write(&self, name: &str, text: &str) -> Result<()> {
        let mut file = File::create(self.path(name))?;
        if let Some((user, group)) = self.owner {
            fchown(&file, Some(user), Some(group))?;
        }
        file.write_all(text.as_bytes())?;
        Ok(file.sync_all()?)
    }

    pub fn open(&self) -> Result<File> {
        File::open(&self.directory).with_context(|| format!("cannot open {}", self.directory.display()))
    }

    /// `None` while a server runs.
    pub fn lock(&self) -> Result<Option<File>> {
        let directory = self.open()?;
        match directory.try_lock() {
            Ok(()) => Ok(Some(directory)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    /// The program and its children keep `directory` open, as descriptor 9.
    pub fn command(&self, program: &str, directory: File) -> Result<Command> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", r#"exec "$0" "$@" 9<&0 </dev/null"#]).arg(self.programs()?.join(program));
        command.stdin(directory).current_dir("/").env_clear().env("PGDATA", self.as_its_user_sees("data"));
        command.envs(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "LD_LIBRARY_PATH"));
        if let Some((user, group)) = self.owner {
            command.uid(user).gid(group);
        }
        Ok(command)
    }

    /// Debian keeps them off PATH, in a directory for each major version. A cluster runs only on its own.
    fn programs(&self) -> Result<PathBuf> {
        let debian = |version: &str| Path::new("/usr/lib/postgresql").join(version).join("bin");
        let its_own = self.read("data/PG_VERSION").ok().map(|version| debian(&version));
        let path = std::env::var_os("PATH").unwrap_or_default();
        let newest_first = (14..40).rev().map(|version| debian(&version.to_string()));
        let mut directories = its_own.into_iter().chain(std::env::split_paths(&path)).chain(newest_first);
        // PATH may have links to only some of the programs.
        let beside_initdb =
            |directory: PathBuf| Some(directory.join("initdb").canonicalize().ok()?.parent()?.into());
        directories.find_map(beside_initdb).context(
            "cannot find PostgreSQL's programs: install PostgreSQL 14 or later (on Debian and Ubuntu, \
             `apt install postgresql`), or put the directory of `initdb` on PATH",
        )
    }
}

fn unprivileged_user() -> Result<(u32, u32)> {
    let user = ["postgres", "nobody"].into_iter().find_map(|name| User::from_name(name).ok().flatten());
    let user =
        user.context("PostgreSQL does not run as root, and there is no user `postgres` or `nobody`")?;
    Ok((user.uid.as_raw(), user.gid.as_raw()))
}

/// A free loopback port below those that the kernel hands out, so it is likely to be free after a restart.
pub fn lasting_port() -> Result<u16> {
    let mut ports = std::iter::repeat_with(|| rand::random_range(10_000..18_000)).take(100);
    ports.find(|port| is_free(*port)).context("found no free port")
}
