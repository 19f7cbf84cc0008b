// Written by bench/content/train.ts, from the Web Content Extraction Benchmark by Murrough Foley (CC-BY-4.0):
// https://github.com/Murrough-Foley/web-content-extraction-benchmark
import type { Weights } from './model.js';

export const WEIGHTS: Weights = {
  names: `
-26 footer -19 modal -18 aside -16 nav -15 disclaimer popup related -14 comments sections -13 author dropdown fields
menu navigation -12 button figcaption signature subnav -11 complementary consent filter form sans -10 bio buttons
collections header third -9 cart cookie cta depth floating invisible legal meta posts shipping social th -8 archive
breadcrumb btn carousel controls dialog dl figure language odd on scrollbar sec specs sr teaser time trending -7 alert
below breadcrumbs contentinfo mobile newsletter notice options scale scroller -6 actions additional bar byline card
checkbox code disabled email even expand expandable fa flow job links mega overlay profile rating recent signup status
ui us watch -5 ajax articles back badge caption date hidden hover input js latest ms non pagination publish review
subscribe textwidget title -4 address banner border bottom comment contact copy copyright eb ee fade fixed grow info
label link login logo navbar nowrap reviews search show sidebar slide static underline uppercase widget -3 af by
clearfix contents current expanded fluid horizontal item light list mode object tablet top -2 align between custom
font gap image promo pt rounded small span tags to toc wrapper xs -1 div inner li 1 full text ul 2 details first grid
ml ol pb section 3 bc body category cc desc description no reverse standard tr wp 4 base cb centered column height
large last level main parent pl single start transparent 5 article ba content hentry middle node overflow overview
post rich whitespace xl 6 enabled entry features field fl name pad spacing 7 document formatted fullwidth neutral
number phone quick under weight 8 animation disc html long richtext 9 cos markdown 10 headings master prose
`,
  words: `
-61 cookies -46 purposes -42 sign -38 subscribe terms -37 advertising -36 reply -35 agree -33 consent newsletter -32
cart guides please skip -28 account privacy rights -26 cookie information -25 accessories blog careers share us -23
policy websites -22 latest partners shipping -21 email posts -20 continue device log me -19 explore news store -18
reserved shop -17 may order -16 contact -15 any been read very -14 events resources view -13 search -12 our products
think -11 add all guide services -10 back get 8 an were 10 in social through to ve 11 offers over the time 12 from
full 13 available for including or they 14 offer place with 15 let then two which 16 both directly long must 17 and
between has need 18 because different if many most their 19 before companies don during especially like makes overall
system there yourself 20 avoid its set 21 across but each every platforms some various 22 average basic easy key
multiple needs said when without 23 also ideal ll maintain potential wide 24 allows focus goals run should 25 example
into likely provides step that 26 include includes making once 27 following instead tasks 28 while 29 can cost
important than 30 per 32 often
`,
  kinds: [
    `
-10 blog -6 article content grid -5 center items strong -4 body button html li section ul -3 main -2 footer header nav
title 5 js 7 element 9 post 10 comment time 13 blockquote 18 user
`,
    `
-11 postid -10 blockquote -9 share -8 quote -7 related -6 strong -5 auto template -4 article author em single -3 menu
meta -2 date li post ul -1 section time 2 bg 3 center 6 close 10 pagination 13 price
`,
    `
-17 price -8 message -7 element -6 wrap -5 home -4 current -3 bg -2 time -1 content 2 author btn figure 3 date share
standard 4 em 5 single strong 6 pre 9 article blog 12 figcaption 13 postid toc
`,
    `
-8 author -7 blog -6 article hero -5 body html -4 category div -3 em -2 li main span ul -1 container footer list
strong 16 product 17 add
`,
  ],
  forest: `
HxkzAB8Q/9VHAXUT/wX/2//y/xo5BU0KOQH/8/8L/+VNPSgwSAr/J/8S/wX/6kwAIBX/23UP/wn/6TkHNBpIClMK/wL/7f/qIBj/9f8XUzw0Gi40/xj/8/
8l//MhGSEUaib/3yU1//j/4yU2FAD/9f8O/+ZOFm0KNBr/7P8NUzH/EP/xSyH/CP8dTAAHAP/idRr/AP/qHhxtDP/u/wJVIVsGJSH/B//t/w4mIP/yUwdA
Mv8c//f/BUwAKTUvGP8DUhH/6v/8/+U5CEEnOQIGCP/u/wb/Af8IXi1zPP8J//ADCP8a//UcADQaOAb/7x0AJS4gD//8/w84DU0E/wP/7h8d//z/Ef/vOy
o4BP8C/xr/9f/lIBdVAP/oOAb/6x4X//P/AlYLOAT/90UEJi3/FyAe/wH/Ef/9PxtSD//v/wP/CSAcZwAHAP/n//MgC//tOR7//P8TBQA4CP/1PTr/Cf/4
OQpIDf8M//ldPf8X//UhFmcAKR///P/oBAv/Av/yOQwgIGcL//f/AzsZUwT/Ev8B//YoMwIT/xT/9//3IRchDv/pTyd6G//7/+7/ADkMJDAmIP/ubgz/C/
/9//NVHVsJ//r/DyY0/xX/9VUABwD/638APxH/9TYcUzr/HP/5//v/7h4cfwD//f/wcStCDv/7BwD/AP8M/xMhFAcA/+ttCf/y/wQ0Gm0JeiZiKv/7/xH/
7VwueyL/CP/x//U4BP/+Oy3/E///MwAiInka/+tNAP8F//MlOiQCdQ//DP/xawZTAv8O/wEkIf8F//V1F/8U/+3/ERwAORIkJCYi//VTO/8J//1rAGMB/w
X/9//0Jiv/Ezkn/wT/FCkjOQT/9/8N/+wcADMAUhIlLwUABggPAP/2/wX/CP8H//c2Gv8Y/wEUAP/8/xJ1Fv8BKjj////rIRJVBf/uOAb/8v8JOAhPKf/2
/wI0GnYNOBv/D//5KC9VHv/9/wz/+AIi/xD/9SALKTX/+v/sOAl/AEEl//v/CEwO/+3/BDQaNhovNP8V/wZICf8A//N7Ev8P//shDnoE/xP/7zMAJCMnIn
oQ/xEuHf/v/wJsB0Yx/wr/9//9Nhr/CGIC//3/8v8MHABTOSEceih1K/8Gehr/6/8HSyUPAP/v/wf/BUMF/wv////5dRovPf8Q//P/7hwAJiD/9Ccv/wg0
GlsJRi5zPf///+//7XsW/wn/83sS/wv/+GondRT/BP/u/wQgA3oK/wf/7iU1BQBSBv/4RwApOv8V/wH//0UEIzX/Cf/5//g2E/8JfwD//f/yJiAlBP/u/w
UlPB8kYwFHAh8d/xX/AEUE/wP/9zYf/wBMPf/0/wf/CTYT/wr/8R4ZLwH/DP/1ah//9EY0SAlsCEYsKQb/9iM1/w3/+//8//5/AP8GJBX/AP/x//MoHP/v
JTcdADYdMhP/Cf/1OSdiBXod//v/CP/6/xH/+zYTYgf/+/8TZwD/8f/9JiD/8zkleREgHv/2BAk0Av/6/wz//mwBHxoLAP8O//dLK/8Eeib/7/8K//7/DS
AD//NBH//2LzViB/8LNAL/CP/9NBpbCQcA//QvPf/5/wV7Ev8IZAT/Dv/y/wYJADgGSAD/BUEm//X//3UK/xRoCWUGXwFUKv8G//X/CnUh/wptD/////P/
/f/uIiJ5E//uWgJIBv8O//3/9TkbeRA5B//5dy7/Cf/6SytuBP8JdxX/Cf/9//b/Cm0IKSF1G/8QKgz/9P8CSAT//0YX/wn/8x0AKDNMAv8M/wRMDEY0/w
n/8f/q//kJADgE//k0Gicw/wR6KHodXTP/AP/w/wV1K3Yd//3/6f8Fehz/+ioW//P/C//wLzVtCXsD//j/Bf8LIzReLTQUeihlACgg//v/EP/7//H/BXsK
KxT//f8M/wf/9E0IMAshG3YM/wZaBEwC/wP/+f/zDwD/Af8PWjphNP8H//v/9XUK/w0JAP/8//B/AAYAMgJSEv/5/wn/A/8MSyIPAFIU//D/C00p/wv/9k
AGHhz/+HUx/wv/9P/0HQB5DSAf//f/BCg5aARjCDog/w3//VIM/wP/8lINKTX/Av/3/wj/9VIL//T//0Y0fwA/D//7IzV+AP8HLir/Bv/0LzP/Cf/zNBp4
C3kg//X/Cf8AKiP/8v8H//NqH//2OSY2HxQAJAj/+f8CPTD/CTga//r/DlkFbQb/+3gALQ3/9v8J/wf/9/8LKBz/9DYdMhNwG//2RQRLK/8I//tHAH4A/w
z/+P/7//drCEcUXw3/Bf/7//n/9xMAOyE7AVsGWQY0AP/4/wQnLf////L/Av8GLwH/CRwASDr/+v8I//ApGv/8/wpEHf/5OSd5ER8lEAD/+v8JbQb//v8K
HxRiCh8B//ZgDf/4/wr/DgAL/wH/9P8LLzV1Gv8NVgs4Bv/9IBX//f8L//pdPHUmAgX/+v8CRixPNTgP/wP/Dv/4//n/71IbRjQCAHog/wD/+iQbFAB3Ef
8H//z/CXkQOBH/9/8EeSUfGf8L/wD/9v/0/xEiIGol//L/A1ITLQt7DXEqDwD/9/8C/wVaCHsUKxD/A/8S//7/+f8Ddh7/DP/+HQB/AHUqJAH//XsRWwT/
Av8Pawz//f8MLzv/7P8EQS54BkgG//7/8P///wX/+0Y0dSZ6G3YB/xNcFf8H//wgI0E2dSH//f/2/wj/B3odaiH/Cv/7eRD/Av8O//ZPH//4KDoGCFkGIi
D/9i81/wh7E/8D//s1IGIUNhr//f/y/wP/BQYY/wv//P/zKTQECHkndij/Cf/6//V5GUYl/wD/9/8FYTgrCik9/wYtB//0/wRSG//6/wv/DFITZy9hH//1
TAMFAP//dSz/CP/6cS0gI//5/wMoM/8I//H/BkYvZwD/E/8C//ttC2IURCh/ACglKBb/9v8G//z/920K/wf/9icsNRD//v8P//4CECgn/wH/CP/7CQBwG/
/4OhgiIP/5eQL/+/8EOwErFnIddSL/A00G//j/Cf/w/wMEEP8I//n/9Uof//liFnknYhMACzgI//4vNf8JeQf/B///PSz/9P8I//f/9lEBeRr/Av8Q//p/
AFw7dxD/CAcA//NKLXsZ/wb//Cgn//H/A//6EABOGg8A//ZNPf8I//f/A/8ORClaDVkbTQAPAP///wc/GzADUhL//P8K//kwCv/8/wRpFTgY/w7/+P////
r/BF09UhJlLyIi//wiJGUL/wF2Cf/7/w1TAUM0Ugs4CP8A/wv//f/6//z/+P8F//MnOhMAbj16KGMC/wT//3EpOBF2GXot/wj/+f/0HAD/Cf/3/wb/9x4c
/wz/Af/yCAB5D//7bQt6HSYu/wZUJ3cb/wn/+//2SyD/8/8D/wUpMWsG/wT/+noU//X/CVIXOSZnLHgQeQ00CP/zaAD/Cv/9/wFVNUsc//l4Fv/8/wf/9f
8F/wgrFv8N//pMAWwCdSJ1H3gF//7/C//6/wv//TknMQf/+ksgfwD/Af/zOBYeFf/2/wT/8/8JRCh1BlII//v/D2gnTAElPP8F//toCP////pIPS8T/wNd
M//0/wR1Ef/4/wr/BCk0dSohFTUgYgT/Df/6/wz/AV8C//H/AV49ZAZ1Lv/2/wZbDf8F//l4Av8I//93PHkOeQd7A14y//b/AiIi//n/CDUY//7/8zU4KC
//A//+//t2IP8PXwL/Cv/6
`,
  network: `
BwcLBTobBBsPDAoGBAICGAEAAAUaAAADFQEDCh4LMyclJkhCNztOV0hldSILE0lsExQMChg8KgMdGC0vJTJFLi9LJDNFC0wWLypMQhoyK0sLCRMiTSoxKk
wQDBAiVjoxKUwSDgwiSA4vK0sPDBQhQUZFLxwvRTI3FCNIFwECBiEuJykoKioqKSMuHCAuHC8tMD4vDy8YID9dUT5VVT9NPklgEB0rI2I/Gz83Mi8lHxgZ
PhMQECI/EBAcPBAZLkAxJ0A7JxBDW2YyKzs9NScpMTZAJSQaLzdNRB0eNh50HHcfIHUoHXcfECFIXxciKVtsGiM3NRhhJ21kFyE3NhVZInZcFB8zNBBRGz
liGyQ3NRpWFCAidmc5ITJbKi84KhIWJkBmUGFgXl5UVVdmUDZjW19sV3JkNmBHMig+JCRFJS08Yxgw8ffy6gEB+fgICu/7CPgE4/gm8vEEBPfx//7y6Qz+
6QID+Qb4/v3i8+j/+QMB8uoNBfYB7fkN+Pv08voP/f8E9A74AxL3/Pb9Dvv+Cf0CBQQH9+T6BQUC/AEJ+vTt/v4DAQL9/f/m3f4IAvQR/gX2/gX7AwUA+P
wBBwAf9wL65Rbo2QP4BPkH//Pl8e/3Ef4LBArvAf777wUg8vsW7Q8MCPMYIsrmAfTv9w/6AvQBAgIF/fgeDfoBABMHBQDuA/UFCPYaCA0SBff5AfH/Av8H
BP4H8PUCAP8GCgD49A0I+fQB8gL57QQGAAn2++/z/f37A/kF9vnuDPMBA/cC9Pf1Avj+/vUH9u/zB/UDBvX6/PL2+fgBAQj15//16vUJ+xT89v4C/xELCw
0MBAYGDxMQBQoEBgkEBQ4QDPoB7QQIEQ378Pj4BAT6FRTyEgcA8fr07RImIw4DCwoD8//7/wcR9AL7CwYWDPzf5/H1/gUCAg0CIAoN8/8HCfru68P8CA8H
HxUBCgr1+gAG/vvzBwcg//0KBhkPBAADBAYEARsKBggBAf8L/BHxAwEGAu4FCQwJAQkB/AsHCPL8DPXz/wYBAALz8Bf4AyISAQABAgUA/AQI9xD++g//Cv
XuAv7+AgEAAAj/8w768wUP/hDP/wj4APsCBfPtCf0lEgoD8fQB6wkIBvPy+wL43xMAEAMGBvUEFRoFHxT4/fX3/wgN/v7z9QgCGP38BwcA+gDwB//8/fjy
8gbsAPP4+AIDBfvuCQoE+/sIBPwFD/v2A/UKAwIAGfX/AgL7A/L9CO77/fUKCfYU8wP1A/gRCfUBER3+9u799/UG7PLu8+z49vb5/PMBBO/97TkW9iv+Ai
MKGwQND9HtAgDz+Av/BfT8AwIB9fEOCQAGAw0LDPL6/fQGAfcNCQ0JCPD//AACBP0A+vr88Pj+9gH/CfoB9Q38+fz69/3/9gX9CQb29eTz/v39+f/99ffn
DvMB+/r88+noAvwF/fcE+O/xFfwL//r4+fjtAf4E+QX76P4A8PkJ7hL3+PUB+AUBBAgEAgQJDAkBBwD4AgQBAwQIB+QD8f0EBQv68u71Dvr3Euvp8vkB+v
YH/B8ZCQIFFPkA4O/x8AIJGPkF+/wHHfz4+gf47PT+7PvcEgsO8/wO/fQMBAf7FPv17+3qBPXzAOkE6u4M7hT/B/38BPcI+/f3+AbtFfkE9/r+9wz8DfXp
Aff+5wH/DAEI+/gF8BLyDwPmDvoC+AgFHwkH9ggUBhnx+//5/wYL/A798+z1BP8C9/7pEQAP+wP3+xXz9wzy7PQL/w/Y/wXuBgoC//3/APIJCAMH++0F+Q
P1CPAO+QEBCAn3A/33/wTh/v3m/AD19/MRAOb4BAYVAAf4+gzt9gb9/wUC/v7wAPn+AxQC+REI8Pb2CAH2+BQH9//7DPr+9Q3+Agn6CgT2+v79/wn6FAMM
/vb3E/P7AvkB/Q76/98x1/r44xLe2unz9fv5AObZ2+n27/X2BAb4CvwH+Q4p9wQJ/RsY//kmI8cGBf8E+A8BAh/47Afl+/z/7v73Axnv7v4W9AzrBOj4/A
X+/vP3+/Hy7QIDC/f+EO0C+vUI9AzqAgMiEBH39AUNBhIABwLyAA8CAwL6DQEMCgIGCvn69QQFAg4JGAMACgUKAAgJAgIE+wUACQgGBAX4CP0CC//l/gUY
CAAFERjvAwwO/PcA9PL29Qoo/QUEAgD+E/4M+hv8CP34HQP4CCvs7fH2LeT+8ejzFv0I7v8C+/8BCBzs5wEHEQYB/u4D8BEG7hcHDg/+8fkG8P0HAAsG/w
vz9QcCAAX9AvT0/gH79AXqBPvsBQr+EOz+9/D/AP0D+Aj+9+395vsB8AX6+/EH6ff79AfzBvIT6f4D8fr+//j76QYDBuzeCO7q/gAADfz5BAPvEAwLDAsF
BwoOFw0JCwIJCQEFDQoKAAfsBQkQCv709fQBAPwa9/HW5/MVB/oOEBQPDQj6Fubs6Q0V9wMJ/Qf71Aj+Dff+A/X98P3iAOQLIxH7BwEDAQsGEw0C9PEPGw
IC//4BCPgKAgcF+gL69AIACBb+Dv8HBv///w4ADwYJDwwC+gf6DAAACvf4+gXz/wPtDAAD+gQRAQAA+v/7DfUl+QoGBhULCgMKBwH//QQLHgEIEwIU/goH
CAACBgcNCB0Q8fkg8voM5Sby+PkA+QYBCPwHCAoB8e4aCwQICQ8CAwEBAundBwcIAf4HAQAIDfIC6P8T+v32+/vx8/ENGPz25xwW7gP5/fv4/AAA+wj9Bv
T4/fz3AgQA8/0JJfoPEQMC+QMJ//wCBP0I+PkADvgH+vf4+ukG+v/58RUG8fz7+AH97yT07QnkBwL9AAgDBgIBCgcPBAH/ABgCBQMCB/4EAQoHDxft9w39
BgrqIPMGBf3uBAPf7SMaFwoKAQj4E/0E8QD/+wIH+Pcq/AHt+fHa9gYK3v34HRkE9fjxGO72B/Xy+BIICgv+Df8A9/oN+/v5+Pck7A397AUIBwD2+/v9+w
AJBv/1/gAI+Qj6Dfv3/AH//vn+BAzy+ATq9O32/PrwCgT59QrgHP8GAfoD8+rs7OLn6ezp8vz27wnoAe4B7wHjBvYFDPUD//8D/QH+Cw/E9A==
`,
};
