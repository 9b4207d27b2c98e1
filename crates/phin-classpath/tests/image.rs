//! Finding the installed JDK and reading its image, with the JDK's own tools as the reference.

use std::borrow::Cow;
use std::process::Command;
use std::{env, fs};

use phin_classpath::{Jdk, JdkError, JdkImage};

fn jdk() -> Jdk {
    Jdk::find().unwrap()
}

#[test]
fn finds_classes_and_packages() {
    let image = jdk().open_image().unwrap();
    let object = image.class(b"java.base", b"java/lang/Object").unwrap().unwrap();
    assert!(object.starts_with(b"\xCA\xFE\xBA\xBE"));
    assert_eq!(image.resource(b"java.base", b"java/lang/Object.class").unwrap(), Some(object));
    assert_eq!(image.class(b"java.sql", b"java/lang/Object").unwrap(), None);
    assert!(image.has_module(b"java.sql") && !image.has_module(b"java.absent"));
    assert_eq!(image.module_of_package(b"java/lang"), Some(&b"java.base"[..]));
    assert_eq!(image.module_of_package(b"java.util.logging"), Some(&b"java.logging"[..]));
    assert_eq!(image.module_of_package(b"java"), None);
    assert_eq!(image.module_of_package(b""), None);
}

#[test]
fn every_listed_class_is_found_and_no_near_miss_is() {
    let image = jdk().open_image().unwrap();
    assert!(image.classes().count() > 5000);
    for (module, name) in image.classes().map(Result::unwrap) {
        assert!(image.class(module, &name).unwrap().is_some(), "{}", name.escape_ascii());
        assert_eq!(image.resource(module, &name).unwrap(), None);
    }
}

#[test]
fn compressed_images_hold_the_same_classes() {
    let (jdk, scratch) = (jdk(), tempfile::tempdir().unwrap());
    let plain = jdk.open_image().unwrap();
    for level in ["1", "2"] {
        let home = scratch.path().join(level);
        let compress = format!("--compress={level}:filter=/java.base/java/util/concurrent/**");
        let mut jlink = Command::new(jdk.home().join("bin/jlink"));
        assert!(jlink.args(["--add-modules=java.base", &compress, "--output"]).arg(&home).status().unwrap().success());
        let packed = Jdk::at(&home).unwrap().open_image().unwrap();
        let mut restored = 0;
        for (module, name) in packed.classes().map(Result::unwrap) {
            if let Some(Cow::Owned(class)) = packed.class(module, &name).unwrap() {
                assert!(*class == *plain.class(module, &name).unwrap().unwrap(), "{}", name.escape_ascii());
                restored += 1;
            }
        }
        assert!(restored > 100);
    }
}

#[test]
fn a_damaged_image_gives_errors() {
    let mut index = vec![0; 2 << 20];
    std::io::Read::read_exact(&mut fs::File::open(jdk().home().join("lib/modules")).unwrap(), &mut index).unwrap();
    assert!(JdkImage::from_bytes(index[..100].to_vec().leak()).is_err());
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..50_000 {
        index[random.usize(28..2 << 20)] = random.u8(..);
    }
    let image = JdkImage::from_bytes(index.leak()).unwrap();
    assert!(image.classes().flatten().filter(|(module, name)| image.class(module, name).is_err()).count() > 0);
}

#[test]
fn a_java_outside_any_jdk_is_passed_over() {
    let (jdk, scratch) = (jdk(), tempfile::tempdir().unwrap());
    let (phin, linked) = (scratch.path().join("phin"), scratch.path().join("linked"));
    for (folder, target) in [(&phin, env::current_exe().unwrap()), (&linked, jdk.home().join("bin/java"))] {
        fs::create_dir(folder).unwrap();
        std::os::unix::fs::symlink(target, folder.join("java")).unwrap();
    }
    let path = env::join_paths([&phin, &linked]).unwrap();
    assert_eq!(Jdk::find_in(Some("".as_ref()), Some(&path)).unwrap().home(), jdk.home());
    assert!(matches!(Jdk::find_in(None, Some(phin.as_ref())), Err(JdkError::NotFound)));
    assert!(matches!(Jdk::find_in(Some(phin.as_ref()), Some(&path)), Err(JdkError::NotAJdk { .. })));
}

#[test]
fn reads_the_feature_version() {
    let home = tempfile::tempdir().unwrap();
    for (version, feature) in [("1.8.0_392", 8), ("17.0.9", 17), ("25-ea", 25)] {
        let release = format!("JAVA_VERSION_DATE=\"2023-10-17\"\nJAVA_VERSION=\"{version}\"\n");
        fs::write(home.path().join("release"), release).unwrap();
        assert_eq!(Jdk::at(home.path()).unwrap().feature_version(), feature);
    }
}
