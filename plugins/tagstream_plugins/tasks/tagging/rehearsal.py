"""Made-up sentences about people, organisations and places.

A tagger that learns a new tag goes over these too, as it labelled them before. Data about products,
say, holds few people, and would otherwise teach it that every name is a product.
"""

import random
import re

_ENGLISH = {
    "frames": """{P} said that {p} would call back later.|I met {P} in {L} last week.
        |Please send the report to {P} by Friday.|Thanks, {p}!|Hi {p}, how are you?
        |{P}, a lawyer at {O}, declined to comment.|We spoke with Dr. {s} about the results.
        |My friend {p} moved to {L} in 2019.|Ask {p} or {p} if you need help.|Best regards, {P}
        |The book was written by {P}.|{O} hired {P} as its new director.|Did {p} tell you about it?
        |According to {P}, sales rose in {L}.|Mrs. {s} teaches at {O}.|I think {p} is right.
        |{P} and {P} were married in {L}.|Is {p} coming to dinner tonight?|This is {p}'s idea.
        |{s} scored twice as {L} won the final.|They flew from {L} to {L} on Monday.
        |{P} was born in {L} and studied history.|Shares of {O} fell after {s} resigned.
        |You should really talk to {P} first.|{p} bought a new car yesterday.|Contact: {P}
        |President {P} will visit {L} next month.|I have worked for {O} since March.
        |Our neighbour, {P}, found the dog.|{p} was very helpful and fixed it quickly.
        |I got an email from {P} this morning.|"It is too early to say," {s} told reporters.
        |The weather in {L} has been awful.|Give my love to {p} and the kids.|{P} is here.
        |{O} and {O} signed the deal in {L}.|I love {P}, she is the best.|Tell {p} it works.""",
    "p": """James Mary Robert Linda David Susan Tom Anna Mike Kate Steve Emma Chris Laura Ben Julia
        Priya Raj Wei Mei Ahmed Fatima Carlos Sofia Ivan Olga Kenji Yuki Kwame Amara Pierre Ingrid
        Giovanni Noor Omar Elena Jeff Sara Vince Tina Mark Grace Bill Rose Luis Hannah Tariq""",
    "s": """Smith Johnson Brown Miller Davis Wilson Taylor Clark Walker Young King Baker Carter
        Patel Singh Chen Wang Kim Nguyen Tanaka Garcia Lopez Silva Rossi Müller Novak Petrov Khan
        Hassan Okafor Mensah Cohen Larsen Dubois O'Brien McDonald Kowalski Yilmaz Cook Reed""",
    "O": """Google|Microsoft|Reuters|Toyota|the BBC|NASA|Harvard University|the World Bank|Siemens
        |Goldman Sachs|the Red Cross|General Motors|IBM|Acme Corp|the United Nations|Boeing""",
    "L": """London|Paris|New York|Tokyo|Texas|India|Brazil|Berlin|Chicago|Kenya|San Francisco|China
        |Sydney|Cairo|Spain|Houston|South Africa|Toronto|Iraq|the Netherlands""",
}
_CHINESE = {
    "frames": """{P}说他明天再来。|我上周在{L}见到了{P}。|请把报告发给{P}。|{P}是{O}的工程师。
        |{P}和{P}一起去了{L}。|这本书的作者是{P}。|据{P}介绍，今年的产量有所增加。|谢谢你，{P}！
        |{P}出生于{L}，毕业于{O}。|记者{P}报道。|{O}任命{P}为总经理。|你认识{P}吗？
        |{P}昨天买了一辆车。|市长{P}出席了会议。
        |我的朋友{P}住在{L}。|{L}今天天气很好。|比赛中{P}打进两球。|有事请联系{P}。""",
    "p": "伟 芳 娜 敏 静 强 磊 洋 勇 杰 涛 明 秀英 建国 志强 丽华 晓东 海燕 子涵 雨欣 文博 小红",
    "s": "王 李 张 刘 陈 杨 黄 赵 吴 周 徐 孙 马 朱 胡 郭 何 高 林 罗 郑 梁 谢 宋 唐 许 韩 欧阳",
    "O": "北京大学|中国银行|新华社|联合国|清华大学|人民医院|微软公司|教育部",
    "L": "北京|上海|广州|四川|香港|美国|日本|法国|杭州|伦敦",
}


def sentences(language: str, count: int, seed: int) -> list[str]:
    """None for a language other than "en" and "zh"."""
    if not (source := {"en": _ENGLISH, "zh": _CHINESE}.get(language)):
        return []
    chance = random.Random(seed)
    lists = {
        key: re.split(r"\s*\|" if "|" in text else r"\s+", text) for key, text in source.items()
    }

    def fill(slot: re.Match[str]) -> str:
        if slot[1] != "P":
            return chance.choice(lists[slot[1]])
        given, family = chance.choice(lists["p"]), chance.choice(lists["s"])
        return f"{given} {family}" if language == "en" else family + given

    texts = (re.sub(r"\{(.)\}", fill, chance.choice(lists["frames"])) for _ in range(count))
    return [text.lower() if chance.random() < 0.1 else text for text in texts]
