"""Headings and column names in other languages, as the English words that the readers know."""

import re

from afterwit.exchange.readers.text import plain_words

# Chinese, Japanese, Korean, Russian, Portuguese, Italian and Dutch, in that order.
_GLOSSARY = {
    "id": "编号, 編號, 番号, 번호, номер",
    "title": "标题, 標題, 主题, タイトル, 件名, 題名, 제목, заголовок, тема, название, assunto,"
    "titolo, oggetto, onderwerp",
    "summary": "概述, 摘要, 概要, サマリー, 요약, 개요, кратко, резюме, сводка, resumo, sommario,"
    "riepilogo, samenvatting",
    "description": "描述, 说明, 詳細, 説明, 内容, 설명, 내용, описание, что произошло,"
    "что случилось, descricao, o que aconteceu, descrizione, beschrijving, omschrijving",
    "impact": "影响, 影响范围, 影響, 影響範囲, 영향, влияние, последствия, impacto, impatto",
    "incident": "故障, 事故, 障害, インシデント, 장애, инцидент, сбой, авария, incidente",
    "postmortem": "复盘, ポストモーテム, 포스트모템, постмортем",
    "problem": "问题, 問題, 문제, проблема, probleem",
    "symptom": "现象, 症状, 現象, 事象, 증상, 현상, симптом, симптомы, sintomi, symptomen",
    "error": "错误, 报错, 錯誤, エラー, 오류, 에러, ошибка, erro, errore, foutmelding",
    "root cause": "根本原因, 根因, 真因, 근본 원인, корневая причина, первопричина",
    "cause": "原因, 원인, причина, причины, oorzaak",
    "analysis": "分析, 분석, анализ, analise, analisi",
    "solution": "解决, 解决方案, 解决方法, 解决办法, 修复, 解決, 解決方法, 解決策, 対処, 対処法,"
    "対処方法, 対策, 暫定対応, 恒久対応, 해결, 해결 방법, 해결책, 조치, решение, исправление,"
    "solucao, resolucao, correcao, soluzione, risoluzione, oplossing",
    "prevention": "预防, 预防措施, 改进措施, 再発防止, 再発防止策, 재발 방지, 재발 방지 대책,"
    "профилактика, prevencao, prevenzione, preventie",
    "lessons": "经验教训, 教训, 教訓, 교훈, выводы, уроки, licoes aprendidas, lezioni apprese",
    "timeline": "时间线, タイムライン, 時系列, 타임라인, хронология, linha do tempo, tijdlijn",
    "component": "组件, 模块, コンポーネント, 컴포넌트, компонент, componente",
    "status": "状态, ステータス, 状態, 상태, статус, stato",
    "date": "日期, 创建时间, 日付, 発生日, 作成日, 날짜, дата",
}
_ENGLISH = {
    plain_words(term): english for english, terms in _GLOSSARY.items() for term in terms.split(",")
}
# Chinese and Japanese put no spaces between words.
_TERMS = re.compile(
    "|".join(
        term if term >= "\u3040" else rf"\b{term}\b"
        for term in sorted(_ENGLISH, key=len, reverse=True)
    )
)


def english_words(name: str) -> str:
    """`plain_words`, with each term of the glossary in English."""
    return " ".join(_TERMS.sub(lambda term: f" {_ENGLISH[term[0]]} ", plain_words(name)).split())
