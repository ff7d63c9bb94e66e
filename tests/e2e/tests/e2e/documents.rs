//! Documents as people save them, and as they get them wrong.

use kernmux_e2e::job::{TICK, launch, npy, zeros};
use kernmux_e2e::{Sandbox, Trial, json, trials};

use crate::samples::{tick, use_program};

pub fn trials() -> Vec<Trial> {
    trials![
        any_common_way_of_saving_is_read,
        broken_json_names_the_file_and_line,
        a_near_miss_is_an_error_and_other_keys_warn,
        an_artifact_may_not_leave_its_folder,
        impossible_bindings_and_executions_name_their_key,
        a_recipe_may_hold_a_thousand_runs,
    ]
}

fn any_common_way_of_saving_is_read(sandbox: &Sandbox) {
    tick(sandbox, json!({}), &[]);
    let text = "\u{feff}// a \"comment\r\n{\"bindings\": [{\"name\": \"ticks\", \"size\": \"4\",},], /* } */\r\n\
                \"executions\": {\"only\": {\"iterations\": \"12\"}}}";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    for content in [text.into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        sandbox.write("profile.json", content);
        assert_eq!(sandbox.saved::<i32>("ticks", &[]), [12]);
    }
}

fn broken_json_names_the_file_and_line(sandbox: &Sandbox) {
    tick(sandbox, json!({}), &[]);
    sandbox.write("profile.json", "{\n\n\n\"bindings\": @}");
    sandbox.run(&[]).exits(2).says("profile.json:4");
    for content in [String::new(), "[]".into(), "[".repeat(100_000)] {
        sandbox.write("profile.json", content);
        sandbox.run(&[]).exits(2).says("profile.json");
    }
}

fn a_near_miss_is_an_error_and_other_keys_warn(sandbox: &Sandbox) {
    tick(sandbox, json!({}), &[json!({"Iterations": 5})]);
    sandbox.run(&[]).exits(2).says("Iterations").says("iterations");
    sandbox.line("--recipe recipe.json --profile profile.json").succeeds().says("Iterations");
    tick(sandbox, json!({}), &[json!({"zebra": 5})]);
    sandbox.run(&[]).succeeds().says("zebra");
    tick(sandbox, json!({}), &[json!({"comment": 1, "$id": 2, "_iterations": 3})]);
    assert_eq!(sandbox.run(&[]).succeeds().stderr, "");
}

fn an_artifact_may_not_leave_its_folder(sandbox: &Sandbox) {
    tick(sandbox, json!({}), &[]);
    sandbox.write("../outside.cl", TICK);
    use_program(sandbox, "../outside.cl");
    sandbox.run(&[]).exits(2).says("outside.cl").says("--dir");
    use_program(sandbox, "outside.cl");
    sandbox.run(&["--dir", ".."]).succeeds();
}

fn impossible_bindings_and_executions_name_their_key(sandbox: &Sandbox) {
    sandbox.write("short.npy", &npy("<i4", &[1])[..130]);
    for (binding, execution, culprit) in [
        (json!({"init": {"stride": 0, "value": 1}}), json!({}), "stride"),
        (json!({"init": {"stride": 1, "value": 1, "end": 5}}), json!({}), "end"),
        (json!({"init": {"file": "absent.bin"}}), json!({}), "absent.bin"),
        (json!({"init": {"file": "short.npy"}}), json!({}), "short.npy"),
        (json!({"count": (1u64 << 62) + 1}), json!({}), "4611686018427387905 elements"),
        (json!({}), json!({"iterations": -1}), "iterations"),
        (json!({}), json!({"mode": "throughput", "depth": 0}), "depth"),
    ] {
        tick(sandbox, binding, &[execution]);
        sandbox.run(&[]).exits(2).says(culprit);
    }
}

fn a_recipe_may_hold_a_thousand_runs(sandbox: &Sandbox) {
    let runs = vec![launch("tick", &[2], &[json!("ticks")]); 1000];
    sandbox.job(TICK, &runs, &[zeros("ticks", "i32", 1)], &[json!({"iterations": 3})]);
    assert_eq!(sandbox.saved::<i32>("ticks", &[]), [6000]);
}
