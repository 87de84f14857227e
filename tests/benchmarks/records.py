"""Request records in Parquet, of which one in twenty repeats, and what they must come to.

Seven calls in ten are turns of a growing chat, which pauses past the short lifetime every tenth
turn. The others all read one busy prefix, so that the replay cannot divide them.
"""

import json
from decimal import Decimal

import duckdb

from tests.benchmarks.bench import XLGEN
from tests.support.workbooks import stored

TURNS, PROMPT, GROWTH, FRESH, OUTPUT = 50, 20_000, 500, 10, 300
MONTH_START_MS, SPAN_MS = 1_790_812_800_000, 2_400_000_000
SONNET = {"fresh": 2, "short": Decimal("2.5"), "long": 4, "read": Decimal("0.2"), "output": 10}
RECORDS = f"""
    select
        make_timestamp(1000 * ({MONTH_START_MS} + case
            when busy then call * {SPAN_MS} // $calls
            else (hash(chat, $seed) % {SPAN_MS})::bigint + turn * 40000 + turn // 10 * 600000
        end)) as time,
        'msg_' || md5(call || '/' || $seed)[:24] as request_id,
        'claude-sonnet-5' as model,
        case when busy then 'bot' else 'workspace ' || chat % 7 end as workspace,
        case when busy then 'bot' else 'chat-' || chat end as prefix,
        {FRESH} as input_tokens,
        case when busy then 0 when turn % 10 = 0 then size else {GROWTH} end as short_write_tokens,
        case when busy then {PROMPT} else size - short_write_tokens end as read_tokens,
        {OUTPUT} as output_tokens
    from (
        select range % $calls as call, call // {TURNS} as chat, call % {TURNS} as turn,
            chat % 10 < 3 as busy, {PROMPT} + turn * {GROWTH} as size
        from range($records)
    )
"""


def parquet(bench):
    """`price` and `report` on Parquet"""
    prices, reports = [], []
    for records in (100_000, 1_000_000):
        path, size = _write(bench, records), f"{records:,} records"
        prices.append(bench.time("`price`, Parquet", size, (*XLGEN, "price", path, "--json")))
        reports.append(_report(bench, path, records))
    total = json.loads(prices[-1].output)["total_usd"]
    bench.equal(f"`price`, {size}: total", total, _usd(records, "short"))
    bench.at_least("Reader, Parquet", records / prices[-1].cpu_seconds, 100_000, " a second")
    bench.grows("`price`, Parquet", *(timing.seconds for timing in prices))
    bench.grows("`report`, Parquet", *(timing.seconds for timing in reports))


def large(bench, records=50_000_000):
    """`report` on 5 and 50 million Parquet records"""
    tenth = _report(bench, _write(bench, records // 10), records // 10)
    timing, name = _report(bench, _write(bench, records), records), f"`report`, {records:,} records"
    bench.at_most(f"{name}: memory", timing.mebibytes, 2048, " MiB")
    bench.at_most(f"{name}: temporary disk", timing.disk_mebibytes * 2**20 / 1e9, 5, " GB")
    bench.at_most(f"{name}: temporary files left", len([*bench.scratch.glob("xlgen*")]), 0)
    bench.grows(name, tenth.seconds, timing.seconds)


def _write(bench, records):
    path = bench.folder / "records.parquet"
    values = {"calls": _calls(records), "records": records, "seed": bench.seed}
    duckdb.execute(f"copy ({RECORDS}) to $path (format parquet)", values | {"path": str(path)})
    return path


def _report(bench, path, records):
    book, size = bench.folder / "records.xlsx", f"{records:,} records"
    timing = bench.time("`report`, Parquet", size, (*XLGEN, "report", path, "-o", book, "--force"))
    values = stored(book)
    for name, lifetime in {"Total_USD": "short", "Replay_Long_USD": "long"}.items():
        bench.equal(f"`report`, {size}: {name}", values[name], _usd(records, lifetime), 1e-12)
    return timing


def _calls(records):
    return records * 19 // 20


def _usd(records, lifetime):
    """The cost of the distinct calls. The long lifetime outlasts every pause."""
    calls = _calls(records)
    sizes = [PROMPT + turn * GROWTH for turn in range(TURNS)]
    cold = sizes[::10] if lifetime == "short" else sizes[:1]
    written = sum(cold) + (TURNS - len(cold)) * GROWTH
    chat = written * SONNET[lifetime] + (sum(sizes) - written) * SONNET["read"]
    busy = calls * 3 // 10
    micros = (calls - busy) // TURNS * chat + busy * PROMPT * SONNET["read"]
    return (micros + calls * (FRESH * SONNET["fresh"] + OUTPUT * SONNET["output"])) / 1_000_000
