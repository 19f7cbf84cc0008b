// Written by bench/content/train.ts, from the Web Content Extraction Benchmark by Murrough Foley (CC-BY-4.0):
// https://github.com/Murrough-Foley/web-content-extraction-benchmark
import type { Weights } from './model.js';

export const WEIGHTS: Weights = {
  names: `
-20 footer -19 modal -17 popup -15 related sections -14 author disclaimer -13 aside button comments filter pd third
-12 dl dropdown floating menu -11 bio cookie figcaption form teaser -10 btn buttons meta sans signature trending -9
complementary depth fields figure legal posts scroller shipping time -8 carousel cart co cta eb header language
navigation profile social tl visually -7 badge bar breadcrumb breadcrumbs browser classic contentinfo controls
invisible ky mobile nav newsletter notice odd options question questions signup sr -6 actions ajax alert byline
caption card checkbox code contact email even float flow gallery info links on rating recent skin specs status th
title -5 date de dialog disabled expand expandable fa faqs hover input link mode muted nowrap publish review reviews
search sec sidebar slide topics us watch -4 af align articles border clearfix contents copy ff fit fixed hidden
horizontal label list pagination rounded shrink ui underline uppercase widget -3 banner comment custom fc fluid font
grow media static tags thread top -2 bottom flex gap icon item js mt of pt scroll span toc xs -1 cell div inner li
product wrapper 1 full left section text 2 body boxed column dark layout mx row ul white 3 ba category description
details faq first img large ml ol paragraph pb single standard start 4 base break cards cc content control dd detail
hentry last main middle number rich sc transparent wp 5 article as cb entry features field height overflow pl post
reverse xl 6 fullwidth name node overview pad parent rows spacing 7 animation disc pc rs 8 level neutral phone prose 9
headings html long markdown richtext 10 cos document
`,
  headings: `
-23 comments -16 related -15 contents products -14 also stories table -13 black -12 newsletter us -11 leave trending
-10 more -9 author community contact explore latest -8 results -7 are like posts resources -6 on -4 get 4 for the 5 a
best of 6 business 7 and conclusion 8 data description how it performance process training what 9 cloud common
considerations introduction management marketing understanding 10 benefits learning vs 11 development home tips 12 faq
mobile should 14 why 15 step types
`,
  words: `
-41 cookies reply -39 sign -38 please -35 terms -34 cart -33 subscribe -32 posts -29 privacy -28 he -27 newsletter
rights -26 december shipping -25 agree comment share view -24 account -23 advice items -22 ago us websites -21 compare
email heart -20 news policy read related thank -19 shop try -18 close may -17 discover -16 save -15 me -14 add any
explore love -13 care change products -12 our -11 current think -10 back get guide i next now would -7 life -6 how 7
people 10 an to 11 for number through 12 has like offer over they what who 13 focus google much or using with 14
additional as both down full key 15 and make many these without 16 based data look offers said user 17 basic if
multiple needs per simple some their when 18 because cost g goals important learning long social two were which 19
across also before every includes non range rest should water 20 directly few least likely strong traditional while 21
around businesses common include potential 22 but ll most often quality than 23 during isn once specific step that 24
following hardware into run system 25 instead 26 can each provides yourself 27 example 30 tasks
`,
  kinds: [
    `
-10 blog -8 col white -7 content default -6 section -5 body center html strong -4 div -3 article li main title ul -2
header -1 block 6 wrap 9 message 11 bottom comment post 14 blockquote 19 user
`,
    `
-12 postid -10 related share -9 blockquote -8 quote -7 code strong -5 template -4 author container em -3 article block
date meta single -2 heading li -1 post 2 center 4 title 6 product 10 category price
`,
    `
-11 price -10 message -8 element product -7 wrap -6 logo -4 page span -1 section 1 content 2 author 3 date share
standard 4 figure social widget 5 single 6 format 7 pre 8 strong 9 article blog 11 postid 12 figcaption
`,
    `
-9 blog -7 hero -6 article body category div html -5 author time -3 post -2 em footer -1 card list main menu strong 1
text 12 to 18 product
`,
  ],
  network: `
CQkMBisjBCYWAQIBAgICDgIAAQYgAAEDCwEEBwUHAg8PCDtBOjJMQSAvFxYJDSEVGhQEDBwEDxkpFhQjPT1BVl1OGW5zHgwWTm0WFw0OITEyBDMbIjEbJy
BFMhtLJyFFCkoeGy5MRiUdLksOCRIUQw0cL0sRCxcTQkZGHxYuRkFLFCBKFQECBiIRIC8oWEAdPz0QFhMWGBc2FhAQJkAQEBoxEB4pIicWIjcqHDYvGhAi
OktCPSwzQDw/OxguNhYqP1c2KUBGVVwdIickNTgkJzIrPycoHTU5ST4gRhtEHWAfaRsgYiIgaR0QIFBMFh0qZFcZHjw3F04bK1EbHzw5GkUQGx9oXTkgM2
8tLzwsExYlQP4A/P0DBf8B9wEL/PT+/AkHAQYF9gMBAwUG9/sB+AQJ9ej/BQwG/AgSCg30BvYQ+v76/gL47/P5+/z+BQEHCgcE/gf9+/cB+QX5+Pb7BQzz
+PoICA0AAPkD/gD//wcI/vUC8AEF//z8AQQA8wQQ+QH7AgH+/gED+/3x/wX8Cvz9/hD7CfX2BO7y+Sby//j8/QAA/fD9BfgD+f8YBgL8AgAHBgL6APv3+g
AC9/j3AwIHBgENCAgACvf8+fX78gD1/uz2//LtAv/0AQMDC/74BAYFAPr6/fj8AgMK//n3BQYH+gME+vv+/gD+/gH4AQDyAPz/BAH9+vXxA/EABvgD/vTq
BO38+QkB+wL8AvcF+gX37e0I/QEi8gT0/gIA+AHzAPz/BfUJ8OwP7fr3AvcD/gXt6AgKEQn89QIGAAYE9vn4/A/6BgcLAv4BBAL4Aw0NAgX4BBQQ/AoR9/
QF/gYCBvgKCQkMCf8C8uzp9foC+Qj7+gL58wrsBvcCAf38+f8BAQH6+vsE9P4DAP7+CO0ICff/CggEAggDAwIQ/PP/BAgG0P4AAP/4AwQADP4O/QQF9gAC
AQwK/f4A8/3+Avb3/f7t7+cCDRANDP/9+gL8Agr9/O38BQEU/AsI+QD8+/j8+/4M9vcDEQb+/gkBAvr5/R7/DAAODA7+APoAAPz7AQQAA/r+AfT9AAQL9w
H/A/wG//wC8/j+8AL4BgD3CwgFAAwNAQ7wFPsD/QQMACQFA/r2+hH/Bgn7/Pz0BAH8Avj7Awr68/gIAgX1Cez2BPT0CQEDCPYGCwMJAwABD/0A+AD8CAcA
AgIKA/z2/wP79/r4+An5/vkM9v729xXz/u//DgMkDQb7AP4LAwT+Bf/wAwgHAv3/DQAOAAQGCv0C/QIHAQMDAgT9/gT//P70/QINAgH2Bwr/+v8pEf8HBw
Xy/QYEBQYQDQn0AfMMAP/59Qf7BfoD/AgJCv4MEAL7/fMC+wYCCwwG/vL5AQgLBPj7+PH///IBAwwLDxMJFQIFCP0EEAP9/vju+AURAQIK/wYBC///Cwb+
CQAJBA4E/AT/CgUFA/0BAAIABwr9BwMJAAkF+QH9AgEACw8H8PT8EP8ADQgA4AsGBgD/AwPv9g0BD/8I+gv7//kDCQL2BQL7BPEC9fYDGhUR8/bs9enz8/
z79PgBAvv9BP4CAgH6Bwf1AAoNDvoCAAIXEPn9/fkS+vb56vz6DQsCCwQABAMG+AcF/v4D+/oM8Qr58AgCBAP9+P35+QT5BQP49Qf8+egA6/8ACwYC/Pn5
BQ8A+g4VAcP1APr49Ab6BPL1+fQAAvoN7fL99QECAAD47wgG9+3k9P4HGAMLDvkJ9gL2Aun4Bf0D7Pj39vn6+/0CBAL6+f0DBQf3AgcB/w35+A8LBP/9Af
wFAPsDAv0C/gAB9wcABwH1/wn2/wAGAvoA/wT27vgD//j8AAL4+/v/BwD89/X6/v8JCfkBCf4E9Akf+v3+BP799fv3EA8LDgMQBAH47/vv+P8L/QEB//4L
BgEK/gL6//7vAv4A7PEDBQb7AAEIBAz7BggDEgP67/Ts8vP09woKBAD6/P77BgYM/wLs+/f88fIF8PP09gXu9wT9EQMDAAAK/wUA+fz9Cv4BBf/+AP7yDe
8DAPoC8/X2AwEFFP8D+AwJBvb92Pv+/v73AwEJBfgC+wD59QgFAwYEAgIE/fgG7vT6A/3q/Pj9CRINDPkB/f/xB/4CBvMBBA0RAQcDDQEB/fb6/wAF/v8C
EPv///r6/fr6+hn8A/ENEA/4+//zAfz4AAP2BP/5+vT//gQI9QL9/PYKAQAG8///9QT6Av75C///+P77CAztF/zgAPwOByXz+fMDBQUDAPQKAQgMAAP26/
DwAQP3A/j+A/IDBBAOAAX+CAkHBQDxA/oNCfoIBAIB8/H6BgX+DQEIAAEFEhD6DAr48QAMAQAM+QgIB/0ACwjx9f0A9/39Aff7/fz7AfwK/gL+/Pzu8AEA
/fwAAwn6Bv/+BPcI9w4S/QUC/QgGDgD+/wgF+wYFHATQC+gCAv34AQQDBgULBgYJAf0F7v78+wgCA/z99P8NCff/AAL6BwH+AfsH+P4HBPX6AwsKCfr4+v
j8B/z6+vPsBwH4EAgDD/MABAz8/e/++Q3++QoV+/wEAfkC/Af//wQMDgYAAfwEDgUC9gIPCP0FAgL//Ab/Bw8J+v4D/v32CwEH/AjlFAkEEPgF3gMB/Pf2
EQH+D/34AvQIBPQC9/kCEvnw9AcBBe8H6u3/+fYI/f79+QQG/gYLBP8N/gL7A/sJDAAD/g8BA/P7/Pr5+fv+CwL+/AjzAvn8FPMD8/0OBCUOBPoB/gsABA
EF//T/CAUB+wIT/g0CBwQJBgkC/gYBB/sBD/z+BAH///b8/QwBAvYFBf4A/S7+AgD3AQIE6+gIAwcE+gDs9vIE/gUHBAP/AgkP+v4DARcNAe3y+eX6CgEF
+Pv6//4B8vX6CwMH+wED/gAJBwXo9/zxDQz89fX7Be3z9OXz9wkI/fsAAP8DAAABAPz//f8FBP0AAQD4+QICAP4NB/4CBgAHAAAF8fv4BfX+/f8CB/cH5R
vx//bxIgLC9gD48gAC8e/xB/wH+gIG8f/+6/UABfML+QEB7/n6+wgMA/X++f31+/j6/Ab5CggK+/XyCAwDBxYGBfv7/gsE7PoH7QMJ+AP5AAQAAAn9APAB
BfDr8vsA9f/5/AD1+P/qBgUBAf39+f3/Afv2+P7++gACAPf7/+f5APTvBgED+/z3D/wc8vr6+AgKzPX/+vPwBgD6+/n99QMJAgXz8vr/BPv99frxB//86e
MAAQcT/wYI+A72APoL6vv68v/o/OT6AP8A9wAD/vH2+QAFAfUFCwj/CvsCCwgGBvsB+gYE/ggH+wP//AT2Bv8IAfn+C/sC/wYH/AT+BvfvAQH8+P8CBvH9
BPwDBP/5/f8I9QcJ8QMH8QfrBCjzBfjv9wf/CvL3AfH5BAIK7O3rAAoEBgjyAwEK8/Hm9f0BDAQNCAEF+gju+fb1Cw0L8vQD+PL5+Q8BDAP88/QHCAYBCA
z7/AX9/ggKBPkDAQH7AwMH+/kI8gD/8wQI9Af49/z0BwEJBPYF//z39vkEA/QDAfP5/fwBCf/1/PX7+QUHAAkE+/wDAwke/ffx+/QO/wMQAAj6Awr9B/Xp
6gMR8gMJ+QX79P7/7u8A/gcGDgf8BPX+9v0H/QYO/PoDCQn6AAIWCwj3+v38+QP9Bf8P8vwBAAMFBP0IGvMC8A4LF/v+A/ADAvgBAvQEAvb//AMDCRT5BP
8MBP7++wn5AgL4C/4EAAEG+wf3+/3/Cvca/vAK/hv+Lf4B9foGCAf5+wX6EAgG8fP///EEE//68AD2/foH+wbyEA0L///6+QT8AQoIAw33/wQDBwP5A/kC
BP39DAoeI/8QDAH7Dgb+/hgLAP4B6vYLGAbz+/0C/gcD/QQBAAD6/fL79AH5/PX4AAEB+AD59wICAv4E9gnx/AYBAQIDAf0L/P37Awb1+QYS/tT2AQAAAA
IAA/76A/j47/UUBAIDBPoEAhL3AvP99gIA7PPv+QQKCQYEBwH68wf0CQz3/QEKAvP7/Qn7Af77BAUFCvwBBhAAAAD++QAB/PwV/wP2Dw0L9/7/9//9+gEG
+gL5AP74Av4GBvwC/PMAC/n+AvgE/+QE//kA+wgC/fwA/AUH8Bj26QnvDAUh8wb49vwF/wPs9vrwAwEMCAX3+v8FBQkB8vrzC/nv4v39AwICCQT+A/kC9v
ru8AMHB/H4/PTw9PgH+gsL/P4ABQUF+wMG/gIF8vsFBgcAAvoB9v78APz2BfP/AfIGA/sG+fb38wT+BAP3A//99/H5BgnzBAH/9/r3BwcA9/b2+/n9+goC
BO78CPYKGQD+AP79BQAACQcD//7/Cu0BA/z8A/v6AwT57Bb+ABH+AvgI+u/7Dgfw+Pr4+vn2+P3q6PT9/vv69gUE+Qn//ur27Or4+QID+/sIAP0C8fMS/v
/8///9BvME+/wH9fsD+wYCAQX//wTv/v/6CvH0AvfxA/vyDAH7BQII8QD3/wUKCgL0IOT+8+ofAMwRCQD/BPLmDRIKBggKAQYH7RL+++EF8Ar1AQX18P77
EQcK8u3m8P37+/79Ef8CAf8BBAABAgYB/ff79e4C+voMAw8N+PP3DP75+fgADgQJ+/4D/f36Cfz7/v0L//wFBf8EDf38Cf8MCf4B+/4DAP//AfwKAQgDB/
ny/QX8CggE/Qr6+AAE/wED+QPO/gYD/QIK/gP5/OoB7/v1CQLzCQP+//v4A/zwCgX5Ag398f3/AAP9BBAKCvcM9hwNCgP/B/r+9/sOBfkNBwEB//T+Afn4
8gL3APf19///+vP39vz8CwL/AAP+BP8ABwT9+ADyBgb8/vsBCP3+/w0BCPwGBPoMBAL/Af/6//wN9/QBBQkE+u0I8fb4IA==
`,
};
