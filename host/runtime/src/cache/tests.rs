use super::*;

fn key(number: u32) -> Key {
    Key::of([number.to_le_bytes().as_slice()])
}

/// Keys that compete for the same room.
fn keys_of_one_shard(cache: &Cache) -> impl Iterator<Item = Key> {
    (0..).map(key).filter(|other| cache.shard(other) == cache.shard(&key(0)))
}

fn backdate(path: &Path, hours: u64) {
    File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(3600 * hours)).unwrap();
}

fn scratch(limit: u64) -> (tempfile::TempDir, Cache) {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::new(folder.path().join("cache"), limit);
    (folder, cache)
}

#[test]
fn moving_a_boundary_changes_the_key() {
    assert_ne!(Key::of([b"ab".as_slice(), b"c"]), Key::of([b"a".as_slice(), b"bc"]));
}

#[test]
fn every_truncation_and_flipped_byte_is_a_miss() {
    let (_folder, cache) = scratch(1 << 20);
    cache.put(&key(1), b"machine code");
    assert_eq!(cache.get(&key(1)).unwrap(), b"machine code");
    let whole = fs::read(cache.path(&key(1))).unwrap();
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 1;
        for damaged in [&whole[..at], &flipped] {
            fs::write(cache.path(&key(1)), damaged).unwrap();
            assert_eq!(cache.get(&key(1)), None, "byte {at}");
        }
    }
}

#[test]
fn size_stays_within_the_limit() {
    let (_folder, cache) = scratch(64_000);
    (0..400).for_each(|number| cache.put(&key(number), &[7; 1000]));
    let kept = (0..400).filter(|&number| cache.get(&key(number)).is_some()).count();
    assert!((32..=62).contains(&kept), "{kept} entries are left");
}

#[test]
fn least_recently_used_goes_first() {
    let (_folder, cache) = scratch(SHARDS * 2100);
    let keys: Vec<_> = keys_of_one_shard(&cache).take(3).collect();
    for (key, hours) in [(&keys[0], 3), (&keys[1], 2)] {
        cache.put(key, &[0; 1000]);
        backdate(&cache.path(key), hours);
    }
    cache.get(&keys[0]).unwrap();
    cache.put(&keys[2], &[0; 1000]);
    assert_eq!(keys.iter().map(|key| cache.get(key).is_some()).collect::<Vec<_>>(), [true, false, true]);
}

#[test]
fn trimming_removes_abandoned_writes_and_spares_other_files() {
    let (_folder, cache) = scratch(SHARDS * 100);
    cache.put(&key(0), b"");
    let [notes, abandoned] = ["notes.txt", ".kernmux-part1"].map(|name| cache.shard(&key(0)).join(name));
    for path in [&notes, &abandoned] {
        fs::write(path, [0; 1000]).unwrap();
        backdate(path, 5);
    }
    cache.put(&key(0), b"");
    assert!(notes.exists() && !abandoned.exists());
}

#[test]
fn entries_are_as_readable_as_any_new_file() {
    let (folder, cache) = scratch(1 << 20);
    cache.put(&key(1), b"shared");
    let plain = File::create(folder.path().join("plain")).unwrap();
    assert_eq!(fs::metadata(cache.path(&key(1))).unwrap().permissions(), plain.metadata().unwrap().permissions());
}

#[test]
fn unwritable_folder_is_only_a_miss() {
    let (_folder, cache) = scratch(1 << 20);
    fs::write(&cache.folder, "a file where the folder should be").unwrap();
    cache.put(&key(1), b"lost");
    assert_eq!(cache.get(&key(1)), None);
}

#[test]
fn readers_never_see_a_partial_write() {
    let (_folder, cache) = scratch(1 << 30);
    cache.put(&key(0), &[0; 50_000]);
    std::thread::scope(|scope| {
        for fill in 0..4 {
            let cache = &cache;
            scope.spawn(move || {
                for _ in 0..25 {
                    cache.put(&key(0), &[fill; 50_000]);
                    let seen = cache.get(&key(0)).expect("the entry is replaced, never absent");
                    assert_eq!(seen, [seen[0]; 50_000]);
                }
            });
        }
    });
}
