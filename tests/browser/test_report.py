import json
import math
import re
import struct
import subprocess

import pytest
from playwright.sync_api import expect

DEMO = "examples/demo/config.yaml"
FIXTURES = "tests/fixtures"
MARKUP = "</script><img src=x onerror=alert(1)>"
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


def write_log(path, steps, row):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as log:
        log.writelines(json.dumps({"step": step, **row(step)}) + "\n" for step in steps)
    return path


def write_safetensors(path, vectors):
    header, data = {}, b""
    for name, values in vectors.items():
        offsets = [len(data), len(data) + 4 * len(values)]
        header[name] = {"dtype": "F32", "shape": [len(values)], "data_offsets": offsets}
        data += struct.pack(f"<{len(values)}f", *values)
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)


def falling(step):
    return 1 + 3 * math.exp(-step / 100) + 0.05 * math.sin(step * step)


def open_all_folds(page):
    while page.evaluate("""async () => {
        const closed = [...document.querySelectorAll('details:not([open])')];
        await Promise.all(closed.map(fold => new Promise(done => {
          fold.addEventListener('toggle', done);
          fold.open = true;
        })));
        return closed.length;
    }"""):
        pass


def steps_on_axis(chart):
    labels = chart.locator(".dygraph-axis-label-x, .ticks span").all_inner_texts()
    return [int(label.replace(",", "")) for label in labels]


def columns_painted(chart, colour):
    """The shares of a canvas's width at which it has a colour of the style sheet."""
    return chart.locator("canvas").first.evaluate(
        """(canvas, colour) => {
          const hex = getComputedStyle(canvas).getPropertyValue('--' + colour).trim();
          const wanted = [1, 3, 5].map(at => parseInt(hex.slice(at, at + 2), 16));
          const {width, height} = canvas;
          const copy = new OffscreenCanvas(width, height).getContext('2d');
          copy.drawImage(canvas, 0, 0);
          const {data} = copy.getImageData(0, 0, width, height);
          const columns = new Set();
          for (let i = 0; i < data.length; i += 4) {
            const fits = wanted.every((value, part) => Math.abs(data[i + part] - value) < 6);
            if (fits && data[i + 3] > 180) columns.add(i / 4 % width / width);
          }
          return [...columns];
        }""",
        colour,
    )


def test_the_verdict_and_root_cause_come_first_and_alerts_have_onset_and_threshold(report):
    page = report("run", DEMO)
    expect(page.locator("h1")).to_have_text("Failed")
    expect(page.locator(".cause .message")).to_have_text("train/loss is NaN")
    expect(page.locator(".cause")).to_be_in_viewport(ratio=1)
    sections = ["Alerts", "Curves", "Layers", "System", "Rules", "Input"]
    expect(page.locator("h2")).to_have_text(sections)

    nan = page.locator(".alert", has_text="non_finite").locator("figure").first
    expect(nan.locator(".mark")).to_have_text(["began and fired at 520"])
    assert len(columns_painted(nan, "line-0")) > 100
    assert min(columns_painted(nan, "nan")) > 0.85
    idle = page.locator(".alert", has_text="low_gpu_utilization")
    expect(idle.locator(".mark").last).to_have_text("fires below 60 on average")

    open_all_folds(page)
    expect(page.locator("#rules .reasons")).to_contain_text("dead_relu")


def test_dragging_zooms_every_chart_of_the_axis_and_double_click_resets(report):
    page = report("run", DEMO)
    charts = [page.locator("#curves figure").first, page.locator("#layers .heat").first]
    whole = [steps_on_axis(chart) for chart in charts]
    assert all(steps[0] == 0 and steps[-1] >= 400 for steps in whole)

    plot = charts[0].locator(".plot")
    plot.scroll_into_view_if_needed()
    box = plot.bounding_box()
    page.mouse.move(box["x"] + 0.5 * box["width"], box["y"] + 60)
    expect(page.locator(".tip")).to_contain_text(re.compile(r"step 2\d\d"))
    page.mouse.down()
    page.mouse.move(box["x"] + 0.7 * box["width"], box["y"] + 60, steps=3)
    page.mouse.up()
    for chart in charts:
        steps = steps_on_axis(chart)
        assert 200 < steps[0] < steps[-1] < 400

    plot.dblclick()
    assert [steps_on_axis(chart) for chart in charts] == whole
    page.get_by_role("button", name="Zoom to it").first.click()
    steps = steps_on_axis(charts[0])
    assert 480 < steps[0] <= 520 <= steps[-1]
    page.get_by_role("button", name="Reset zoom").click()
    assert steps_on_axis(charts[0]) == whole[0]


def test_a_phone_needs_no_sideways_scrolling_and_zooms_with_a_finger(report):
    page = report("run", DEMO, **PHONE)
    open_all_folds(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    chart = page.locator("#curves figure").first
    chart.scroll_into_view_if_needed()
    y = chart.locator(".plot").bounding_box()["y"] + 80
    screen = page.context.new_cdp_session(page)
    for kind, x in [("touchStart", 200), ("touchMove", 230), ("touchMove", 260)]:
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(page.get_by_role("button", name="Reset zoom")).to_be_visible()
    assert steps_on_axis(chart)[0] > 200


def test_it_follows_the_readers_colour_scheme_until_told_otherwise(report):
    page = report("run", DEMO, color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 18, 24)")
    page.get_by_role("button", name="Light").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 248)")
    assert columns_painted(page.locator("#curves figure").first, "line-0")


def test_names_stay_text(report, tmp_path):
    def row(step):
        value = math.nan if step == 40 else falling(step)
        names = [f"loss/{MARKUP}", f"grad_norm/{MARKUP}", MARKUP, "__proto__", "constructor"]
        return dict.fromkeys(names, value)

    for run in ["<b>one<b>", "<i onmouseover=alert(1)>"]:
        write_log(tmp_path / "<u>runs" / run / "metrics.jsonl", range(50), row)
    page = report("run", tmp_path / "<u>runs")
    open_all_folds(page)
    expect(page.locator(".cause .message")).to_contain_text(MARKUP)
    expect(page.locator("#curves figcaption").first).to_contain_text(f"loss/{MARKUP}")
    expect(page.locator("#curves figcaption", has_text="__proto__")).to_have_count(1)
    expect(page.locator("option").first).to_have_text("<b>one<b>")
    page.locator("#layers .names button").click()
    page.locator("#layers .plot").hover()
    expect(page.locator(".tip")).to_contain_text(MARKUP)
    assert page.locator("img, i, u").count() == 0
    assert page.locator("script").count() == 3


def test_one_nan_in_a_long_run_shows_in_the_heat_map(report, tmp_path):
    def row(step):
        return {"grad_norm/fc1": 1.0, "grad_norm/fc2": math.nan if step == 15_000 else 1.1}

    page = report("run", write_log(tmp_path / "metrics.jsonl", range(20_000), row))
    columns = columns_painted(page.locator("#layers .heat"), "nan")
    assert columns and all(0.74 < share < 0.76 for share in columns)


def test_a_regression_is_drawn_against_the_baselines_band(report, tmp_path):
    for name, factor in {"good/a": 0.99, "good/b": 1, "good/c": 1.01, "new": 1.3}.items():
        log = tmp_path / name / "metrics.jsonl"
        write_log(log, range(400), lambda step, f=factor: {"loss": f * falling(step)})
    page = report("run", tmp_path / "new", "--baseline", tmp_path / "good")
    expect(page.locator(".cause")).to_contain_text("loss_regression")
    expect(page.locator("#baseline h3")).to_have_text("Against 3 known-good runs")
    expect(page.locator("#baseline b.bad").first).to_have_text("+30%")
    for chart in [page.locator(".alert figure"), page.locator("#curves figure")]:
        expect(chart.locator(".legend")).to_have_text("baseline")
        assert len(columns_painted(chart, "band")) > 300
    expect(page.locator(".mark")).to_have_text(re.compile("compared from"))


def test_workers_are_side_by_side(report, tmp_path):
    for rank, (seconds, last) in enumerate([(0.1, 99), (0.1, 99), (0.15, 79)]):
        log = tmp_path / f"run/rank_{rank}/metrics.jsonl"
        write_log(log, range(last + 1), lambda step, s=seconds: {"loss": 2, "step_time": s})
    page = report("run", tmp_path / "run")
    slow = page.locator("#workers tbody tr").nth(2).locator("td")
    assert slow.all_inner_texts()[:4] == ["rank_2", "79", "2", "0.15 +50%"]
    chart = page.locator("#workers figure", has_text="step_time")
    assert all(columns_painted(chart, f"line-{rank}") for rank in (1, 2))


def test_a_straggler_among_many_workers_is_named_first_and_drawn(report, tmp_path):
    for rank in range(48):
        row = {
            "a_loss_with_a_name_too_long_for_a_phone": 2,
            "step_time": 0.2 if rank == 41 else 0.1,
        }
        write_log(tmp_path / f"run/rank_{rank}/metrics.jsonl", range(20), lambda _, r=row: r)
    page = report("run", tmp_path / "run", **PHONE)
    expect(page.locator("#workers td").first).to_have_text("rank_41")
    chart = page.locator("#workers figure", has_text="step_time")
    expect(chart.locator(".legend > span").first).to_have_text("rank_41")
    assert len(columns_painted(chart, "line-0")) > 100
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_profile_shows_the_parts_of_a_step_that_the_json_has(report, rules, pytestconfig):
    slow, healthy = f"{FIXTURES}/kineto/slow_loader", f"{FIXTURES}/kineto/healthy"
    words = ["profile", slow, "--diff", healthy]
    command = [rules, *words, "--format", "json", "--top", "0"]
    profile = json.loads(subprocess.check_output(command, cwd=pytestconfig.rootpath))
    page = report(*words)
    share = f"{profile['mean_step']['input_wait_us'] / profile['mean_step']['time_us']:.0%}"
    expect(page.locator("#time tr", has_text="Waiting for data")).to_contain_text(share)
    longest = max(profile["ops"], key=lambda op: op["self_us"])
    for title, op in [("What changed", profile["diff"]["ops"][0]), ("What takes", longest)]:
        expect(page.locator(".card", has_text=title).locator("td").first).to_have_text(op["name"])


def test_a_booster_has_metrics_importances_and_a_confusion_matrix(report, tmp_path):
    def row(step):
        return {
            "train-logloss": falling(step),
            "validation-logloss": falling(step) + 0.1,
            "feature_importance/gain/age": 20,
            f"feature_importance/gain/{MARKUP}": 10 * step,
        }

    write_log(tmp_path / "run/metrics.jsonl", range(5), row)
    tensors = {"labels": [0, 0, 0, 1, 1], "predictions": [0.1, 0.4, 0.8, 0.9, 0.7]}
    write_safetensors(tmp_path / "run/step_4.safetensors", tensors)
    page = report("run", tmp_path / "run")
    expect(page.locator("#curves .legend").first).to_have_text("train-loglossvalidation-logloss")
    expect(page.locator("#model tbody tr")).to_have_text([f"{MARKUP}40", "age20"])
    expect(page.locator(".matrix .count")).to_have_text(["2", "1", "0", "2"])
    expect(page.locator("#model")).to_contain_text("80% right of 5 examples")


@pytest.mark.parametrize(
    "target",
    ["checkpoints/diverged", "smprofiler", "tf_profile", "tfdbg/full_health", "torch", "missing"],
)
def test_other_formats_draw_without_errors(report, target):
    page = report("run", f"{FIXTURES}/{target}")
    open_all_folds(page)
    expect(page.locator("h1")).to_have_text(re.compile("Passed|Failed|Not judged"))
    assert not re.search(r"undefined|\bnull\b|\[object|NaN%", page.locator("main").inner_text())


def test_the_live_page_follows_the_run_and_keeps_its_zoom(rules, visit, tmp_path):
    log = write_log(tmp_path / "run/metrics.jsonl", range(300), lambda s: {"loss": falling(s)})
    command = [rules, "watch", log.parent, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as watcher:
        try:
            url = watcher.stderr.readline().decode().split()[-1]
            assert b"watching" in watcher.stderr.readline()
            page = visit(url + "/")
            expect(page.locator("h1")).to_have_text("Healthy so far", timeout=30_000)
            chart = page.locator("#curves figure").first
            plot = chart.locator(".plot")
            plot.drag_to(
                plot, source_position={"x": 500, "y": 50}, target_position={"x": 800, "y": 50}
            )
            zoomed = steps_on_axis(chart)
            assert zoomed[0] > 0

            write_log(log, range(300, 310), lambda _: {"loss": math.nan})
            expect(page.locator("h1")).to_have_text("Failed", timeout=30_000)
            expect(page.locator(".cause")).to_contain_text("step 300")
            assert steps_on_axis(chart) == zoomed
            page.close()
        finally:
            watcher.terminate()
