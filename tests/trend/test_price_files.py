import csv
import gzip
import io
import re
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tagstream
from tagstream import TagstreamError
from tagstream.hmm import HMM, Gaussian
from tagstream_plugins.sources.prices import PriceSource, Reading, follow_prices, read_prices
from tagstream_plugins.sources.tables import cells

# Each file's usable rows, skipped rows, and its first day and price.
REAL = {
    "cn_gbk_600519": (4668, 74, "2001-08-27", 35.55),
    "cn_utf8_600519_weekly": (43, 0, "2020-01-03", 953.64),
    "dukascopy_EURUSD_daily": (6632, 0, "2003-05-05", 1.12804),
    "fred_DEXJPUS": (13213, 537, "1971-01-04", 357.73),
    "fred_DEXUSUK_1971-2023": (13219, 531, "1971-01-04", 2.3938),
    "fred_DEXUSUK_2000-2024": (6247, 253, "2000-01-03", 1.627),
    "h4_EURUSD": (23598, 0, "2007-01-01", 1.3194),
    "headerless_GBPUSD1440": (5013, 0, "2008-09-12", 1.794),
    "hourly_EURUSD": (5000, 0, "2017-04-19", 1.07219),
    "investing_GBP_USD": (1306, 0, "2020-12-29", 1.35),
    "investing_SP500": (3371, 0, "2009-01-02", 931.8),
    "investing_TSLA": (1323, 0, "2021-01-04", 243.26),
    "nasdaq_AAPL": (2518, 0, "2010-03-01", 29.8557),
    "stooq_dji_d": (9326, 0, "1986-01-02", 1537.7),
    "stooq_spx_d": (32881, 0, "1900-05-01", 6.51),
    "tushare_000001.SZ": (2847, 0, "2010-01-04", 23.71),
    "yahoo_600036": (3965, 4, "2002-04-09", 2.825548),
    "yahoo_GSPC_1927-2023": (24114, 0, "1927-12-30", 17.66),
    "yfinance_AAPL": (3919, 0, "2010-01-04", 6.431897),
    "yfinance_BTC-USD": (3973, 0, "2014-09-17", 457.334015),
}
DAYS, PRICES = ["2024-01-12", "2024-01-15", "2024-02-01"], [999.5, 1001.25, 1002.0]


@pytest.fixture
def read(tmp_path):
    def read(text, saved_as="utf-8", **options):
        (tmp_path / "prices.csv").write_bytes(text.encode(saved_as))
        return read_prices(tmp_path / "prices.csv", Reading(**options))

    return read


def piped(chunks, **options):
    ticks = list(follow_prices(chunks, Reading(**options), "pipe"))
    return [p for t in ticks for p in t.prices], [time for t in ticks for time in t.times or []]


@pytest.mark.filterwarnings("ignore::UnicodeWarning")
@pytest.mark.parametrize("name", REAL)
def test_real_files_and_their_spreadsheet_twins(shared, read, name):
    path = shared / "data" / "prices" / f"{name}.csv"
    ticks = read_prices(path)
    found = len(ticks.prices), ticks.skipped, ticks.times[0][:10], ticks.prices[0]
    assert found == pytest.approx(REAL[name])
    assert ticks.times == sorted(ticks.times)

    def european(cell):
        swapped = cell.translate(str.maketrans(".,", ",."))
        return swapped if re.fullmatch(r" ?[-$]?[\d,]+\.\d+(E\+\d+|[%MKB])?", cell) else cell

    text, out = path.read_text("gbk" if "gbk" in name else "utf-8-sig"), io.StringIO()
    rows = csv.reader(text.splitlines(), delimiter="\t" if "\t" in text else ",")
    csv.writer(out, delimiter=";").writerows(map(european, row) for row in rows)
    twin = read(out.getvalue(), "utf-8-sig")
    assert (twin.prices.tolist(), twin.times) == (ticks.prices.tolist(), ticks.times)

    if len(ticks.prices) > 100:
        report = tagstream.evaluate("trend", [ticks])
        assert report["log_loss"] <= report["baselines"]["base_rate"]["log_loss"] + 0.01


@pytest.mark.parametrize(
    "text",
    [
        "Date,Close,Adj Close\n2024-01-12,1,999.5\n2024-01-15,1,1001.25\n2024-02-01,1,1002\n",
        "Report,2024\n\nDate,GBP\n2024-01-12,999.5\n,\n2024-01-15,1001.25\n2024-02-01,1002\nTotal,3\n",
        "sep=;\rDatum;Schluss\r01.02.24;1.002,00 €\r15.01.24;1.001,25 €\r12.01.24;999,50 €",
        'Day,Last\n1/12/2024,$999.50\n1/15/2024,"$1,001.25"\n2/1/2024,"$1,002.00"\n',
        "date|price\n15-Jan-24|1 001.25\n12-Jan-24|999.5\n1-Feb-24|1\u202f002\n",
        "Date\tPrev Close\tClose\n45303\t1\t999.5\n45306\t1\t1001.25\n45323\t1\t1002\n",
        "2024-01-12 999.5\n2024-01-15 1001.25\n2024-02-01 1002\n",
        "2024.01.12,00:00,998,1000,997,999.5,7\n2024.01.15,00:00,999,1003,998,1001.25,8\n"
        "2024.02.01,00:00,1001,1004,1000,1002,9\n",
        ",日期,收盘价\n0,2024年1月12日,999.5\n1,2024年1月15日,1001.25\n2,2024年2月1日,1002\n",
        "Open,Close\n2024-01-12,1,999.5\n2024-01-15,1,1001.25\n2024-02-01,1,1002\n",
        "Monthly report\n2024-01-12,999.5\n2024-01-15,1001.25\n2024-02-01,1002\n",
        "trade_date;close\n20.240.201;1002\n20.240.115;1001,25\n20.240.112;999,5\n",
        "# made up\n20240112,999.5\n20240115,1001.25\n20240201,1002\n",
    ],
)
def test_ways_of_saving_one_table(read, text):
    ticks = read(text)
    assert (ticks.prices.tolist(), ticks.times) == (PRICES, DAYS)


@pytest.mark.parametrize("text", ["999.5\n1001.25\n1002", "Kurs\n999,5\n1001,25\n1002\n"])
def test_one_column(read, text):
    assert read(text).prices.tolist() == read(text, "utf-16").prices.tolist() == PRICES
    assert piped([text]) == (PRICES, [])


def test_times_keep_their_zones_and_sort_by_the_instant(read):
    ticks = read("time,price\n2024-10-27 02:10+01:00,2\n2024-10-27 02:50 GMT+0200,1\n")
    assert ticks.times == ["2024-10-27T02:50:00+02:00", "2024-10-27T02:10:00+01:00"]
    assert read("ts,price\n1705017600000,1\n").times == ["2024-01-12T00:00:00+00:00"]


def test_clocks_and_counts_show_which_way_a_file_runs(read):
    assert read("time,price\n10:00,3\n9:59,2\n9:58,1\n").prices.tolist() == [1, 2, 3]
    assert read("time,price\n23:58,1\n23:59,2\n00:00,3\n00:01,4").prices.tolist() == [1, 2, 3, 4]
    assert read("day,price\n10,3\n9,2\n8,1\n").prices.tolist() == [1, 2, 3]


def test_dates_that_run_one_way_settle_the_order(read):
    assert read("Date,Close\n11/01/2024,1\n12/01/2024,2\n01/02/2024,3\n").times[-1] == "2024-02-01"


@pytest.mark.parametrize(
    ("text", "complaint", "options", "prices"),
    [
        ("Date,Close\n01/02/2024,1\n02/01/2024,2", "--dates", {"dates": "day-first"}, [2, 1]),
        ("Date,GBP,EUR\n2024-01-12,1,2", "--column.*'GBP'.*'EUR'", {"column": "eur"}, [2]),
        ("2024-01-12,1,2", "--column", {"column": "3"}, [2]),
        ('Date,Close\n2024-01-12,"1,234"', "--decimal", {"decimal": "point"}, [1234]),
        ("1,50\n2,51", "--decimal comma", {"decimal": "comma"}, [1.5, 2.51]),
        (
            "Price,Close,Close\nTicker,AB,CD\nDate,,\n2024-01-12,1,2",
            "--column.*'Close AB'",
            {"column": "Close CD"},
            [2],
        ),
    ],
)
def test_ambiguity_names_the_option_that_settles_it(read, text, complaint, options, prices):
    with pytest.raises(TagstreamError, match=complaint):
        read(text)
    assert read(text, **options).prices.tolist() == prices


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("Date,Close\n2024-01-12,1.5\n2024-01-15,1.5x\n2024-01-16,2", "line 3: '1.5x'"),
        ("Date,Close\n2024-01-12,1\n2024-02-30,2\n", "line 3: '2024-02-30'"),
        ("Date,Close\n2024-01-12,9\n2024-01-13,9\n2024-01-15,1,001.5", "line 4: it has 3 fields"),
        ("Date,Close\n2024-01-12,1,000.5\n2024-01-15,1,001.5", "line 2: it has 3 fields"),
        ("Date,Close\n12/30/68,1\n1/2/69,2\n", "century"),
        ("Date,Symbol,Close\n2024-01-12,AB,1\n2024-01-12,CD,2", "several series"),
        ("Date,Close\n", "no prices"),
        ("Dear diary,\nnothing today.\n", "no prices"),
        ('Date,Close\n2024-01-12,"1\n', "not a table"),
    ],
)
def test_faults_are_named(read, text, complaint):
    with pytest.raises(TagstreamError, match=complaint):
        read(text)


def test_missing_prices_are_skipped_and_counted(read):
    text = "50.1\nnull\n0\nnan\n50.4\n"
    assert (read(text).prices.tolist(), read(text).skipped) == ([50.1, 50.4], 3)
    with pytest.warns(UserWarning) as notes:
        assert piped([text])[0] == [50.1, 50.4]
    assert [re.search(r"line (\d)", str(note.message))[1] for note in notes] == ["2", "3", "4"]


@pytest.mark.parametrize(
    "text",
    [
        "Date,Open,Close\r\n2024-01-12,1,999.5\r\n2024-01-15,1,1001.25\r\n\r\n2024-02-01,1,1002",
        "Price,Close\nTicker,AB\nDate,\n2024-01-12,999.5\n2024-01-15,1001.25\n2024-02-01,1002\n",
        "2024-01-12 999.5\n2024-01-15 1001.25\n2024-02-01 1002\n",
        "2024-01-12;999,5\n2024-01-15;1.001,25\n2024-02-01;1.002\n",
    ],
)
def test_a_pipe_reads_the_same_however_it_is_cut(text):
    assert piped([text]) == piped(list(text)) == (PRICES, DAYS)


def test_a_pipe_never_runs_backwards():
    with pytest.raises(TagstreamError, match="line 2: the rows run newest first"):
        piped(["2024-01-15,2\n2024-01-12,1\n"])
    with pytest.warns(UserWarning, match="line 3 skipped"):
        assert piped(["2024-01-12,1\n2024-01-15,2\n2024-01-13,9\n2024-01-16,3"])[0] == [1, 2, 3]


@pytest.mark.filterwarnings("ignore:.*skipped")
def test_other_models_take_a_files_numbers_only_if_none_was_dropped(read):
    model = HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], Gaussian([0, 3], [1, 1]))
    assert model.tag(read("0.5\n3.5\n")) == model.tag([0.5, 3.5])
    for chunk in (read("-0.5\n3.5\n"), next(follow_prices(["-0.5\n"], Reading(), "pipe"))):
        with pytest.raises(TagstreamError, match="from Python"):
            model.tag(chunk)


def test_a_history_from_the_future_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("2024-01-12,1\n2024-01-15,2\n")
    with pytest.raises(TagstreamError, match="know the future"):
        PriceSource().open(tmp_path / "a.csv", PriceSource.Options(history=str(tmp_path / "a.csv")))


@pytest.mark.parametrize(
    "times",
    [
        ("998", "999", "1000", "1001"),
        ("15:59", "16:00", "09:30", "09:31"),
        (
            "2024-01-12T14:00+09:00",
            "2024-01-12T15:00+09:00",
            "2024-01-12T08:00Z",
            "2024-01-12T09:00Z",
        ),
    ],
)
def test_a_history_that_only_looks_later_is_taken(tmp_path, times):
    (tmp_path / "a.csv").write_text("time,close\n{},1.5\n{},2.5\n".format(*times[:2]))
    (tmp_path / "b.csv").write_text("time,close\n{},3.5\n{},4.5\n".format(*times[2:]))
    options = PriceSource.Options(history=str(tmp_path / "a.csv"))
    [history] = PriceSource().open(tmp_path / "b.csv", options).warm_up
    assert history.prices.tolist() == [1.5, 2.5]


def test_a_folder_ticks_or_a_column_can_be_evaluated(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"1.5\n2.5\n2.0\n"))
    (tmp_path / "._a.csv").write_bytes(b"\0\5\x16\7")  # what macOS leaves in an archive
    for data in (tmp_path, read_prices(tmp_path / "a.csv.gz"), np.array([[1.5], [2.5], [2]])):
        assert tagstream.evaluate("trend", data, warm_up=0)["calls"] == 2


def test_threads_that_read_times_do_not_silence_warnings():
    before, text = list(warnings.filters), "2024-01-12 09:30:00.123456789"
    with ThreadPoolExecutor(4) as pool:
        times = set(pool.map(lambda _: cells.moment(text, False), range(20_000)))
    assert [time.isoformat() for time in times] == ["2024-01-12T09:30:00.123456"]
    assert warnings.filters == before


def test_a_long_file_is_sorted_in_flat_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("tagstream.files.reading.BLOCK", 4096)

    def peak(rows):
        lines = (f"{1_700_000_000 - n},{n + 1.5}\n" for n in range(rows))
        (tmp_path / "a.csv").write_text("time,price\n" + "".join(lines))
        tracemalloc.start()
        opened, last = PriceSource().open(tmp_path / "a.csv", PriceSource.Options()), rows + 1.5
        for ticks in opened.chunks:
            assert ticks.prices[0] == last - 1
            last = ticks.prices[-1]
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert last == 1.5
        return most

    assert peak(20_000) < 1.2 * peak(10_000)


def test_a_late_row_settles_how_the_first_are_written(read):
    days = "".join(f"01/02/2024 {n // 60}:{n % 60:02};1,234\n" for n in range(1200))
    ticks = read(f"Time;Close\n{days}13/02/2024 0:00;1,5\n")
    assert (ticks.prices[0], ticks.times[0]) == (1.234, "2024-02-01")


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("2024Q2", "2024-04-01"),
        ("2024-03", "2024-03-01"),
        ("Mar 2024", "2024-03-01"),
        ("12 OCT 2024", "2024-10-12"),
        ("Jan 12, 2024 9:30 PM EST", "2024-01-12T21:30:00"),
        ("1/13/2024 9:30:05", "2024-01-13T09:30:05"),
        ("13.01.2024 00:00:00.000 GMT+0200", "2024-01-13T00:00:00+02:00"),
    ],
)
def test_spellings_of_times(read, text, time):
    assert read(f'Date,Close\n"{text}",1.5\n').times == [time]
