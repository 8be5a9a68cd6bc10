"""Tunes zh-pos on what Wikipedia lacks: short sentences, commands and spaced words."""

import random
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from recipes.running import scaled
from recipes.tagging import chinese
from recipes.tagging.made_up import choose
from recipes.tagging.recipe import crop, joined
from recipes.tagging.tuning import Student, in_runs, labelled_by
from tagstream.files import read_lines
from tagstream.pipeline.model import Model
from tagstream.training.loop import Schedule
from tagstream_plugins.tasks.tagging.calibration import calibrate
from tagstream_plugins.tasks.tagging.corpus import Example, read_examples

# A slot, its tag by the GSD treebank's conventions, its class in jieba's list, and everyday words.
_SLOTS = """\
who PRON - 我 我 我 你 你 他 她 我们 你们 他们 您 咱们 大家
kin NOUN - 妈妈 爸爸 奶奶 爷爷 老师 孩子 朋友 姐姐 弟弟 同学 医生 同事 宝宝 猫 狗 鸟
do VERB v 爱 买 卖 吃 喝 看 拿 找 洗 带 送 画 穿 用 做 写 换 选 种 摘 养 点 订 借 修 煮 切 擦 倒 寄 喜欢 需要 看见 讨厌
order VERB v 开 关 打开 关闭 关掉 播放 暂停 停止 设置 取消 删除 添加 发送 查 查询 搜索 调 调高 调低 锁 保存 下载 拨打 预订 显示 重启
act VERB - 走 跑 哭 笑 睡 来 飞 叫 等 坐 说话 吃饭 睡觉 起床 回家 上班 下班 休息 出门 开会 洗澡 做饭 关灯 开灯 开门 关门 关机 跑步
how ADJ a 红 白 黑 蓝 绿 黄 紫 大 小 新 旧 热 冷 凉 甜 辣 酸 长 短 好 坏 高 贵 香 脏 厚 软 亮 快 漂亮 干净 便宜 好吃 可爱 新鲜
feel ADJ - 饿 累 困 忙 渴 冷 热 高兴 开心 难过 舒服 着急
thing NOUN n 花 草 树 茶 水 酒 汤 饭 菜 肉 鱼 书 笔 纸 车 鞋 包 伞 猫 狗 马 房 床 碗 票 药 糖 云 衣服 苹果 咖啡 裙子 帽子 杯子 电影 礼物
device NOUN n 灯 门 窗 歌 空调 电视 音乐 闹钟 音量 窗帘 风扇 手机 电脑 文件 消息 邮件 照片 订单 温度 蓝牙 视频 提醒 密码 天气
where NOUN - 家 学校 公司 医院 超市 公园 厨房 客厅 卧室 机场 商店 银行 图书馆 办公室
when NOUN - 今天 明天 昨天 早上 晚上 下午 现在 周末 今晚
count NUM - 一 一 一 两 三 五 几 十
unit NOUN - 个 个 只 本 杯 件 张 条 朵 碗 双 些 辆 瓶
very ADV - 很 很 真 太 非常 有点 不 挺 特别 最
can AUX - 想 要 会 能 可以 应该
""".splitlines()  # noqa: E501
# One of the choices in <a/b> is taken. A word that is no slot is written word:TAG.
_PATTERNS = """\
<who/who/kin> do <how /how /> thing
<who/kin> <不:ADV /can /> do <thing/how thing/count unit thing>
<who/kin> <when /> do 了:AUX count unit <how /how 的:SCONJ /> thing
<who/kin> <when /> <can /> 去:VERB where <do thing/act/>
<who/kin> 在:ADP where <act/do thing>
<who/kin> <不:ADV /> 在:VERB where
<who/kin> <very feel/feel 了:PART/act 了:PART>
<who 的:PART /这:DET unit /那:DET unit /> <thing/device> very how
<这:PRON/那:PRON> 是:AUX <who 的:PART/kin 的:PART/count unit/how> thing
who <有:VERB/没有:VERB> <how /count unit /> thing
<请:VERB /帮:VERB 我:PRON /请:VERB 帮:VERB 我:PRON /> order <where 的:PART /who 的:PART /> device
<请:VERB /> 把:ADP <where 的:PART /> device order
给:ADP <who/kin> do <count /> unit <how /> thing
<别:ADV/不要:AUX/快:ADV/请:VERB> <act/order device/do thing>
<你:PRON/你们:PRON/kin> <can /> <do thing/act/feel> <吗:PART/了:PART 吗:PART>
<我们:PRON/咱们:PRON> <when /> <act/去:VERB where/do thing> 吧:PART
who <can /> do 什么:PRON <thing/>
<where/who 的:PART thing> 在:VERB 哪里:PRON
when count 点:NOUN <叫:VERB/提醒:VERB> who act
how thing <和:CCONJ how thing/very how>
""".splitlines()
SPOKEN = ["cmrc2019-stories", "kdconv-chat", "crosswoz-assistant", "cc0-sentences-traditional"]


class Everyday:
    """Makes up short sentences. A fifth of their content words are jieba's commoner ones."""

    def __init__(self) -> None:
        listed = chinese.jieba_words()
        self.known, self.slots = {word for word, *_ in listed}, {}
        for name, tag, kind, *words in map(str.split, _SLOTS):
            more = [w for w, count, of in listed if of == kind and len(w) == 2 and count > 400]
            self.slots[name] = tag, words, more or words

    def sentence(self, chance: random.Random) -> Example:
        tagged = []
        for slot in choose(chance.choice(_PATTERNS), chance).split():
            if ":" in slot:
                tagged.append(tuple(slot.split(":")))
            else:
                tag, usual, more = self.slots[slot]
                tagged.append((chance.choice(more if chance.random() < 0.2 else usual), tag))
        asks = {"吗", "什么", "哪里"} & {word for word, _ in tagged}
        tagged += [("？" if asks else chance.choice("。。！，"), "PUNCT")] * (chance.random() < 0.5)
        # Where two of its words spell a third, only spaces can say that they are two.
        pairs = (one + other for (one, _), (other, _) in pairwise(tagged))
        return joined(tagged, " " if chance.random() < 0.35 or self.known & {*pairs} else "")


def build(data: Path, start: Model) -> Model:
    folder = data / "text/open/zh"
    gold = read_examples(sorted(folder.glob("ud-gsd*/*train*.gz")), "pos")
    spoken = [
        line for name in SPOKEN for line in read_lines(folder / f"raw/{name}.txt.gz", "utf-8")
    ]
    written = sorted({*chinese.raw_text(folder)} - {*spoken})
    labelled = labelled_by(start, spoken[::3] + written[::8], 0.6)
    student, everyday = Student.like(start, dropout=0.1), Everyday()

    def vary(chance: random.Random) -> Iterator[Example]:
        real = chance.sample(gold, len(gold) // 2) + chance.sample(labelled, len(labelled) // 2)
        for example in in_runs(real, chance):
            if example.spans and chance.random() < 0.15:
                example = crop(example, chance) if chance.random() < 0.5 else example
                example = joined([(example.text[a:b], tag) for a, b, tag in example.spans], " ")
            yield example
        yield from (everyday.sentence(chance) for _ in range(scaled(12_000)))

    student.study(vary, range(2), Schedule(epochs=1, batch=3072, rate=1e-3, forget=0.05))
    dev = read_examples(sorted(folder.glob("ud-gsdsimp/*dev*.gz")), "pos")
    return calibrate(student.model("pos", gold, start.info["credits"]), dev)
