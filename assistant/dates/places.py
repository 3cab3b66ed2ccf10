"""The words that stand for time zones: cities, countries, regions and abbreviations."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

# Beside the cities and countries of the tz database. A name under several zones is a question.
_NAMES = {
    "UTC": "utc, gmt, zulu, greenwich mean, coordinated universal, 世界, 协调世界, 格林尼治",
    "America/Los_Angeles": "pt, pst, pdt, pacific, us pacific, west coast, california, oregon, "
    "nevada, washington, washington state, san francisco, sf, bay area, silicon valley, la, "
    "san jose, san diego, oakland, palo alto, mountain view, sacramento, seattle, portland, "
    "las vegas, 美西, 美国西部, 太平洋, 加州, 洛杉矶, 旧金山, 硅谷, 西雅图",
    "America/Denver": "mt, mst, mdt, mountain, mountain standard, us mountain, colorado, utah, "
    "new mexico, salt lake city, boulder, albuquerque, 丹佛",
    "America/Phoenix": "arizona, tucson",
    "America/Chicago": "ct, cst, cdt, central, us central, texas, illinois, minnesota, missouri, "
    "wisconsin, alabama, louisiana, dallas, houston, austin, san antonio, minneapolis, st louis, "
    "kansas city, milwaukee, nashville, memphis, new orleans, birmingham, springfield, "
    "美中, 美国中部, 芝加哥, 休斯顿",
    "America/New_York": "et, est, edt, eastern, us eastern, east coast, ny, nyc, new york city, "
    "massachusetts, maine, new jersey, pennsylvania, virginia, north carolina, ohio, georgia, "
    "washington, washington dc, washington d.c, dc, boston, cambridge, philadelphia, baltimore, "
    "pittsburgh, atlanta, miami, orlando, tampa, charlotte, raleigh, cleveland, columbus, "
    "portland, springfield, st petersburg, 美东, 美国东部, 纽约, 波士顿, 华盛顿",
    "America/Toronto": "ottawa, montreal, quebec, 多伦多",
    "America/Edmonton": "calgary",
    "America/Vancouver": "温哥华",
    "America/Halifax": "ast, adt, atlantic",
    "America/St_Johns": "nst, ndt, newfoundland",
    "America/Anchorage": "akst, akdt, alaska",
    "Pacific/Honolulu": "hst, hawaii, 夏威夷",
    "America/Puerto_Rico": "ast, san juan",
    "America/Costa_Rica": "san jose",
    "America/Mexico_City": "guadalajara",
    "America/Bogota": "medellin",
    "America/Sao_Paulo": "brt, rio, rio de janeiro, brasilia, 圣保罗",
    "Europe/London": "bst, uk, british, britain, great britain, united kingdom, england, scotland, "
    "wales, manchester, birmingham, cambridge, oxford, bristol, leeds, liverpool, edinburgh, "
    "glasgow, cardiff, belfast, 英国, 伦敦",
    "Europe/Dublin": "ist, irish, cork",
    "Europe/Lisbon": "wet, western european, portugal, porto",
    "Europe/Berlin": "cet, cest, mez, mesz, central european, central europe, german, munich, "
    "munchen, hamburg, frankfurt, cologne, koln, stuttgart, dusseldorf, leipzig, "
    "中欧, 欧洲中部, 德国, 柏林, 慕尼黑, 法兰克福",
    "Europe/Paris": "french, lyon, marseille, toulouse, 法国, 巴黎",
    "Europe/Madrid": "spain, barcelona, valencia, seville, 西班牙, 马德里",
    "Europe/Rome": "italian, milan, turin, naples, florence, 意大利, 罗马",
    "Europe/Zurich": "swiss, geneva, basel, bern, lausanne, 瑞士, 苏黎世",
    "Europe/Amsterdam": "dutch, holland, rotterdam, the hague, utrecht, 荷兰, 阿姆斯特丹",
    "Europe/Warsaw": "krakow, wroclaw",
    "Europe/Stockholm": "gothenburg",
    "Europe/Athens": "eet, eest, eastern european",
    "Europe/Kyiv": "ukraine, kiev, lviv",
    "Europe/Istanbul": "turkey, ankara",
    "Europe/Moscow": "msk, st petersburg, 莫斯科",
    "Africa/Lagos": "wat, west africa, abuja",
    "Africa/Nairobi": "east africa",
    "Africa/Johannesburg": "sast, cape town, pretoria, durban",
    "Asia/Jerusalem": "ist, tel aviv, haifa",
    "Asia/Riyadh": "ast, jeddah",
    "Asia/Qatar": "doha",
    "Asia/Dubai": "gst, gulf, uae, abu dhabi, 迪拜",
    "Asia/Tbilisi": "georgia",
    "Asia/Karachi": "pkt, lahore, islamabad",
    "Asia/Kolkata": "ist, indian, mumbai, bombay, delhi, new delhi, bangalore, bengaluru, chennai, "
    "hyderabad, pune, calcutta, ahmedabad, gurgaon, gurugram, noida, 印度, 孟买, 新德里",
    "Asia/Dhaka": "bst",
    "Asia/Bangkok": "ict, 泰国, 曼谷",
    "Asia/Ho_Chi_Minh": "hanoi, saigon, ho chi minh city, 越南",
    "Asia/Jakarta": "wib, 雅加达",
    "Asia/Makassar": "bali",
    "Asia/Singapore": "sgt, 新加坡",
    "Asia/Kuala_Lumpur": "myt, 马来西亚, 吉隆坡",
    "Asia/Manila": "pht, 马尼拉",
    "Asia/Shanghai": "cst, china, beijing, peking, shenzhen, guangzhou, hangzhou, chengdu, "
    "chongqing, nanjing, wuhan, suzhou, tianjin, 中国, 国内, 北京, 上海, 深圳, 广州",
    "Asia/Hong_Kong": "hkt, hk, 香港",
    "Asia/Taipei": "台湾, 台北",
    "Asia/Seoul": "kst, korea, south korea, korean, busan, 韩国, 首尔",
    "Asia/Tokyo": "jst, japanese, osaka, kyoto, yokohama, 日本, 东京",
    "Australia/Perth": "awst, australian western",
    "Australia/Adelaide": "acst, acdt, australian central",
    "Australia/Sydney": "aet, aest, aedt, australian eastern, canberra, 悉尼",
    "Australia/Melbourne": "墨尔本",
    "Pacific/Auckland": "nzt, nzst, nzdt, nz, new zealand, wellington, christchurch, "
    "新西兰, 奥克兰",
}
_COUNTRY_CODES = {
    "us": "US",
    "usa": "US",
    "美国": "US",
    "加拿大": "CA",
    "澳洲": "AU",
    "澳大利亚": "AU",
}
# In the tz database, but more often a day, a common word or another place.
_MISLEADING = (
    "christmas, easter, reunion, wake, midway, resolute, oral, center, jersey, norfolk, chatham, "
    "stanley, dawson, knox, petersburg, monticello, cordoba, merida, cambridge bay"
)

# For a question, where the zone's own city would not be recognised as the answer.
BETTER_KNOWN_AS = {"Asia/Kolkata": "India", "Asia/Shanghai": "China", "Asia/Jerusalem": "Israel"}

# People write "PST" all year for the clocks of California, and so an abbreviation stands for its
# region. These also stand for a place whose clocks agree with that region's for half of the year.
PART_OF_THE_YEAR = {
    "gmt": "Europe/London",
    "greenwich mean": "Europe/London",
    "mst": "America/Phoenix",
    "mountain standard": "America/Phoenix",
    "aest": "Australia/Brisbane",
    "acst": "Australia/Darwin",
}
# What else a word means to someone whose own zone begins like this.
AT_HOME = {
    "Australia/": ("est", "edt", "eastern", "east coast", "west coast", "central"),
    "Asia/Manila": ("pst",),
}


def plain(text: str) -> str:
    """A lower-case text without accents or underscores. Each character keeps its position."""
    bare = (unicodedata.normalize("NFD", char)[0] for char in text)
    return "".join(bare).replace("_", " ")


@cache
def zone_keys() -> dict[str, str]:
    """Every IANA name, by its plain spelling."""
    keys = files("tzdata").joinpath("zones").read_text("utf-8").split()
    return {plain(key.lower()): key for key in keys}


@cache
def names() -> dict[str, list[str]]:
    """The IANA names that each word may stand for."""
    found: dict[str, list[str]] = defaultdict(list)
    by_country: dict[str, list[str]] = defaultdict(list)
    for country, _, key, *_ in _table("zone.tab"):
        if not key.startswith("Antarctica/"):
            by_country[country].append(key)
            found[plain(key.rpartition("/")[2].lower())].append(key)
    countries = {
        plain(name.lower()).replace("’", "'"): code for code, name in _table("iso3166.tab")
    }
    for name, code in (countries | _COUNTRY_CODES).items():
        if by_country[code]:
            found[name.replace("&", "and")] = by_country[code]
    for name in _MISLEADING.split(", "):
        del found[name]
    listed: dict[str, list[str]] = defaultdict(list)
    for key, words in _NAMES.items():
        for name in words.split(", "):
            listed[name].append(key)
    keys = {name: [key] for name, key in zone_keys().items() if name not in ("factory", "met")}
    return {**keys, **found, **listed}


def _table(name: str) -> Iterator[list[str]]:
    lines = files("tzdata.zoneinfo").joinpath(name).read_text("utf-8").splitlines()
    return (line.split("\t") for line in lines if not line.startswith("#"))
