//! Saving replaces a file whole or not at all.

use std::fs;
use std::io;

use treeforge_model::{ErrorKind, Model, replace_file};

use crate::random;

#[test]
fn a_failed_write_leaves_the_old_file_and_no_draft() {
    let folder = tempfile::tempdir().unwrap();
    let (path, model) = (folder.path().join("model.json"), random::chain(3, 2));
    model.save(&path).unwrap();
    let failed: io::Result<()> = replace_file(&path, |file| {
        file.write_all(&[b'x'; 100_000])?;
        Err(io::ErrorKind::StorageFull.into())
    });
    assert_eq!(failed.unwrap_err().kind(), io::ErrorKind::StorageFull);
    assert_eq!(Model::load(&path).unwrap(), model);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_draft_has_no_name_that_a_killed_process_could_leave() {
    let folder = tempfile::tempdir().unwrap();
    let count = || fs::read_dir(&folder).map(Iterator::count);
    assert_eq!(replace_file(&folder.path().join("new"), |_| count()).unwrap(), 0);
    assert_eq!(count().unwrap(), 1);
}

#[test]
fn errors_name_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("absent/model.json");
    for error in [random::chain(1, 1).save(&path).unwrap_err(), Model::load(&path).unwrap_err()] {
        assert!(error.to_string().starts_with(&format!("{}: ", path.display())), "{error}");
    }
}

#[cfg(unix)]
#[test]
fn a_link_and_its_targets_permissions_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let [target, link] = ["target.json", "link.json"].map(|name| folder.path().join(name));
    fs::write(&target, "old").unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&target, &link).unwrap();
    random::chain(1, 1).save(&link).unwrap();
    assert!(link.is_symlink() && Model::load(&target).is_ok());
    assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o640);
}

#[cfg(unix)]
#[test]
fn a_dangling_link_is_followed_and_a_loop_refused() {
    use std::os::unix::fs::symlink;

    let folder = tempfile::tempdir().unwrap();
    let [link, looped] = ["link.json", "loop.json"].map(|name| folder.path().join(name));
    symlink("target.json", &link).unwrap();
    symlink("loop.json", &looped).unwrap();
    random::chain(1, 1).save(&link).unwrap();
    assert!(link.is_symlink() && Model::load(folder.path().join("target.json")).is_ok());
    assert!(random::chain(1, 1).save(&looped).is_err() && looped.is_symlink());
}

#[test]
fn a_read_only_file_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.json");
    fs::write(&path, "old").unwrap();
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    let error = random::chain(1, 1).save(&path).unwrap_err();
    assert!(error.to_string().ends_with("model.json: is read-only"), "{error}");
    assert_eq!((error.kind(), fs::read_to_string(&path).unwrap()), (ErrorKind::Io, "old".into()));
}
