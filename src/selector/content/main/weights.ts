// Written by bench/content/train.ts, from the Web Content Extraction Benchmark by Murrough Foley (CC-BY-4.0):
// https://github.com/Murrough-Foley/web-content-extraction-benchmark
import type { Weights } from './model.js';

export const WEIGHTS: Weights = {
  names: `
-27 footer -20 modal -18 aside -16 nav -15 popup related sections -14 comments disclaimer dropdown -13 author fields
navigation pd subnav -12 button consent dl figcaption menu -11 complementary filter form signature -10 bio buttons co
cta floating header sans -9 cart collections cookie depth invisible legal meta scrollbar shipping social third -8
archive breadcrumb btn carousel eb er figure language odd on posts scroller teaser time tl trending -7 additional
alert below breadcrumbs checkbox controls dialog mobile newsletter notice options specs sr -6 actions bar byline card
code contentinfo date disabled email even expand expandable fa hover js links mega overlay profile rating recent
review sec signup ui us watch -5 articles badge border caption contact flow hidden input latest link ms publish show
sidebar static status subscribe textwidget th title uppercase -4 address ajax back banner copyright ee expanded fixed
grow info login logo navbar one pagination reviews search slide -3 af align bottom comment current fluid font gap
horizontal item label light list media mode nowrap object promo pt rounded tablet top underline widget -2 between by
clearfix contents custom fade image small span -1 div group inner li of toc wrapper 1 full ol section text ul 2 bc
category first grid lg ml no pb 3 body desc description details standard wp 4 cc column dd height large level main
overflow pl post reverse single start transparent xl 5 article ba base content entry hentry last middle name overview
rich whitespace 6 cb features field fl fullwidth node pad spacing vw 7 animation disc document neutral number quick
weight 8 cos html phone richtext rs 9 headings long markdown prose 11 master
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
-10 blog -6 content -5 article center full grid strong -4 button col li section -3 body html ul -2 footer main -1
header nav title 6 js 9 post 10 comment time 13 blockquote 18 user
`,
    `
-11 postid -10 blockquote related -8 quote share -7 code -6 strong -4 template -3 article author date em menu meta
single ul width -2 contact -1 post section time 3 center navigation 12 filter 13 price
`,
    `
-12 price -8 element message product -6 home wrap -4 bg -2 time -1 content 2 author btn figure share 3 date 4 em
standard 5 single strong 6 pre 9 article 10 blog 12 figcaption postid 13 toc
`,
    `
-9 blog -6 author hero -5 article body html -4 div -3 em -2 dropdown footer li main span time ul -1 card container
item link menu strong 12 price product 14 add
`,
  ],
  forest: `
HxkzAB8R/9Y5HkcB/97/8P8V/xs5BU0KOQH/8/8L/+ZNPSgzSyL/E/8n//z/60wAIBf/23UX/wUlPP/y/985BzQaSApTCv8D/+7/6iAY//f/F1M8NBr/F/
8l//IhFyESNBr/3//6WC01BP8N/+v/BE4WNBptCv/t/wL/D0shJSr/D//6Hhz/A/8dTAAHABAA/+H//3Ua/wD/6h4cbQz/7/8CUwZVIVsEJSL/Cf/q/xEE
Hv8c/wf//kwAKTUvAf8PUhH/6//8/+U5CCYg/+g7EW4SPBH///8N//b/7V4t/wMDCP8a//QcADQaOAZ6H//4/+kdACUuICD/Cf8WOA1NBP8E/+7/CP/wOy
o4BP8B/xn/9P/lIBdVAP/nOAb/6//9Thc4CP/yVhn/Cv/0OAT/+l4p/wQeGP/4XT00Av8J/xj/9CAVZwH/6SAI/+3//gUAOAb/8FYe/wUnLf///+s5CkgM
Uyz/C//0//coOf8V//AhFmcAKioDB//1/xL/6AQL/wL/8jkMICBnC//3/wM7Gf8O//UoMwIS/xT/+v/2IRchD3oE/xD/6TMALxz/Bf/z/ww5DCQwJiD/71
wG/wz/AP/zVR3/BiY1/xX/8VUABwD/638APxH/9jYcUzr/H//6//v/7h4c//hxK0IO//sHAC88/wj/+f8L/xMhEgcA/+ptCf/x/wQ0Gm0JJCpmHP/u/wH/
7Vw3ex3/CP/0//U4BP/+Oy3/E//9XgB1Dv8N/+4zACU6JAH/8WsGIiJ5Ff/u/wgACv8M//kkIf8E//V1F/8K/+3/ERwAORIkJCYieh7/AP/uUzskFv8M/w
P//P/6azpdO/8Q//f/9ykjOQT/9/8P/+wcADkD//s0GjYdUhL/B/8aOSdbCf/0/wP/EQUA/wP/EnUWHwv/9f8RKjj/AP/rIQ//7zgGTyf/9P8AVSh2EDgb
Jh3/9f8N//hNCP8B//UoLwIoRQT/Ev/8/+7/+CAI/+44CH8AQSX/+/8JTA7/7P8BNBo2Gi84/xIuGf/4/whICTAJ//n/Bf/z/wwhDXoE/xH/7iQ0BQB5Fi
co//L//ikq/wx6G//3/wgkI/8KMwD//P8QdgP/D//0HABTOCEbei0mLv8Hehb/9P8G//dDBVg1cjr/Dv/7//v//v/5dRovPf8Q//P/7hwAJiD/9ScvFAB/
AP8I//v/DTQaWwkuJ/8E//d7FP8J//P/CGondRT/A//u/wQiIiky//92Af8L//BFBCU3FAAPAHke//r/DiAM//X/DCUh/wz/An8A/wX/9f/7JiAlBP/t/w
YlNkcAUgZWGP8J//JjCP8h/wMhG//+ah//9f8JNhP/CxwA//r/7iIg//JPH//1OAR/AP8C//NGKmwCIzVNCP8NZQovIf8O//f/Df/5//4pKv8H//ooHP/v
JTcdAG0LNiD/BP/6XwNdM/8IZQn/Af/mYhH/EP8A//s2E2IH//z/Ff/2JiD/8jkneRs0GnojJi5lE/8M//r/+yAm//X/ByAd//n/CUcCbAL/F/8C/wD/Dy
ACLzb/AmIP/+v/AlsJICYlIzITMgL//P8G//NiBf8AYhX/8/8A/woFAP8C/wsJADkmQR//9XUfOAtoDf8H//hODP/7Syv/Ef/2WQVlAf8IOA///P8E//v/
Df/uIiJ5EP/vSiT/+RAA/wr/8TkleRMoMFYI/wP/+v/2eSh+AP8HRif/A//y//b/Dm0IKSF1G/8P//1IBGwC/wT/8//0RjQdAEwC/wxoCP8FVCX/Cv/x//
p3O//t/wgEDh8mMAo6Gf8C//l6MXoT//r/CP/7/wscAAAGOA4GCP/5/wb/B//xdRT/Bv/wLzVlL3oqYwL/Dv8DaAD/C//5//ojNF4xeQ00FHoi/wD/7P8D
Lzv/9/8C/wP/9AkAJBkUAHcR/wX//P8JMwAPAHoj//51Gf8Kdhj//XUm/+j/+k0A/wz//v8M//F/AEsrRQR2H/8J/wD//nYg/+3/AUgHSyIPAFIR//H/B/
8LLAH/+f8KdgP/DP/1EwBxLVIG//opKncU/w4pFv/1KC3/Df/7dzt1Df8NdSb/+P8A/wgoM/8L//T/CEY0fwAdACM1JAH/+34APw7/+/8L//8vNf8L//P/
+zQaBwD/9P/9KiP/8f8H//NwHv/2CQA2HTgE//wUAP8D/wpZBjQOLzb/B//7Szb/CP/6ORD/9Usy/wX/9P/yKBz/9H8ASytFBHkK//1sAv8L/wH//f/5VR
0QACQWKCD/9/8J//H/DSgw/wX/8xMASAlGLCkJ//UPAP8CRQb/Df/5//h/ACku/wX//C8g/wY4H//z/wopGv/7/wtEHf/5OSdbCWgJTAH/Bv////p5HggA
WgdbDR8F//b/Cv/6//T/CHc0/w7/+f8LUhIyAP/5EQBWCWwIRiz/Bv/7//tZF//7/wf/8UYvKxxdODgT/wT/F//6//r//FIbRjQCACYj//b//nkTMAo4Ef
/5/wMEC/8H//wfHCYyWw//Df/+//7////z/xFaCHsKXwZTAf8G//xlHFQz//f/CP8EKCdeKf/4Kjz/+f8Jexb/Dv8ACAD/+P8EMhQvNf8EXTwvO3gSOhr/
/v/x/wZ1JnUf/wT/+3sXewJTAv8H//X/C//5//D/9kYyOR4PAHowdiZ1Jv//ehn/+/8Pehf/CP/0ICP/9P8GIAL/+GME/wr///8J//coOk8f//gGCGIFJi
D/9SIg//j/BTUgYhQfJnsg//T/Bv8C/wP/BQYY/wz//P/ydh9SEgQIeSgeIP8J//v/8wYA//z/BjYa/w55Ff8J//I7AP/5OwZdO/8H//X/+CgvKCdpH1IR
Zx1UMP/6RjD/Bv/2/wb/CP8J/wVoAXUq//H/AGgM/wVSC//z/wJ5HG0IBAZLIv/9/wj/+QIQNxoRAP8E//X/9//6dSl5KP8IYhL/9/8MdS7/9v8JeR4HAH
cBKCVjCv8G//gvOP8FXwL/BP/w/+47ADoYYw3/Bv/4//oED/8J/wD/BEof//kAC2MMPSd2JHko/wb/+Sk5//j/BVwK//v/AykzVC//BP/0//k9LP/1/wY2
HR0AKg5/ACcg/wz/+v/xKBD/9/8GAxL/+Xcx/wz/+lkFYx7/Af/0WST/+f8FRCliFCIgThv/8/8GYhN1G/8E//7/8x8SYi9JFv8W//3//f8AUgopCf/4/w
n//lIXZTFdPWYfaAEgIP/+/wllCv/0/wFaJgASIRv/AWUE/wv/AP/z//j/8v/5/wknOm49RB3//EwCYwj/BXYX/wP/93oN//ZVHlsE//X/AQcA//5yO/8I
//r/+f/ybQh6ECYv/w3/+3Ar//v/BykX//N5DAgAMwD/9v8HKTH//P8MbQ9aBv8L/////1IXQSh4Ef////krElIKIzV5BiEd//n/B/8I//lcBP/1/wImM/
8J//orFv8O//otDEwCbAAxDP8G//3//Dkn//v/CTgWSyB/AFUb/wf//HUm//X/BHUi/w7/A//6cBv/+EwDXiH/AP8GBgg6G//5dSL/Bx8Z/wc7AnUnTDr/
8P8DUgT/9/8F/wP/Byk0dSo0CCkkaQ///zU4/w//+yIm//3/CCkv//7/CV8C//D/AUgJMQf/+/8D//koOnc8eQ5tDyIj//V2KDsJ/wP/+HYq/+n/AVg1/w
j/+P8Bdh//D3Yi//X/Bf/2
`,
  network: `
BwcLBTobBBsPDAoGBAICGAEAAAUaAAADFQEDCh4LMycmJklCNztOV0hldSILE0lsExQMChg8KgMdGC0vJTJFLi9LJDNFC0wWLypMQhoyK0sLCRMiTSoxKk
wQDBAiVjoxKUwSDgwiSA4vK0sPDBQhQUZFLxwvRTI3FCFJFgECBiEvKCopKysrKiQvHCAvHDAtMD4wDzAYIT9dUT5SVj9KPkpeEB0rI2I/Gz83Mi8lHxgZ
PhMQECI/EBAcPBAZLkAxJ0A7JxBDW2YyKzs9NScpMTZAJSQaLzdNRB0eNh50HHcfIHUoHXcfECFIXxciKVtsGiM3NRhhJ21kFyE3NhVZInZcFB8zNBBRGz
liGyQ3NRpWFCAidmc5ITJbKjA5KRIWJkBlUF9fXV1TVFZkTzViWl5rVnFiM19FMSg9JCFIJS07YRcw8P3s6QAI+vsFBe35Bu8D3/ke7vQFAfr2+fft4woF
6v8A/vz/AAbq+/P5/fb28+0G/vf68/oD9vbm6PYK8/8C8wn2Aw3w/vT5Dvb4Afn+BP4I+OMCAAT/AQMNAurw/v8AAQH/Bezp5QQDBPIMBvv4/PwBBQf/9P
b/AAMX9RD46RDn5P/7BPsJAfTk7O73DAAHAwX3Bfnz9BYe5AQR4xIIEPENJs/qAPPy8hH/Bf3/Av3+/vQWEPcECA8EAPzvAfL/AvEZDg8XBvr+AvcDAv4I
AP0G+PkBAgEID/r+8AoH/PX99AD87wcH/Qbx+fHv/wH3A/gG9/nwEPIBBfQH+PX7A/MABPEO/vLzA+/+A/H9/+/3+fYB/wb06f328fkG9hb4BAMA/xEMCA
oJAwgDCxQOCQsBCAgICg8JDvgF8QQHEQz37/v/CAL9EgD9Bwv2+gD+6x8hHxIOBg8L9fIG9g8M/ff/BQwlCgDh6Pb27f/07QQBIwsR5/b/EvHv+Pz8DfsI
CgwAAwbw+v4D/vD5/QAX8gL6Bw8DAQEA/A38/Qj2AgMB/AwE+wbmCfwG+AQCCA/9AgEC/w/p/fT5A+/z/wEHFQ7tDQUCCBr6+vj18/D16vnz9ADq9/3x9u
vp/vr2/O8DAAcE9Aj18foNAgzXDv0JAwTs/+7wAP8gDAoC9foI+AMAAe3sCvQB7g4GBP0C/fwNFRYSGR0JAfoEBBAPAvr4v/cIGAIQCwkICAL5CQoB/fb5
9xr2/P0AEQ0GAgTsAgMHCwIEBv8B9wv1EPsAAAcCB/8ABwkCDwAAAQn9APcLAgEM//3v+gEAEPP6IB//+AH///8F+QP3Av77DgD///kBCvcI/EIO8zX2Ai
wBEwoIEdLy/vn69wv0Af0EBgYE+fQWDgb7+w4JBvj6/Pj2BfsODAcMCPL8+vj+AvcB+Pz78/z6+gEDDfn89xAC8vkA9fv98QkBAwX8+Ory+/v7Av/68wLu
Fff+/fv78ffuB/8EAPoF9+3vDPsMCfz5/ff1/gAB+wv+9fv67PME7BX78vkCCAYBBwUEAAMCCgoJAgIAAgUCAQUMB+v/+QX/Dgj07fL5C/3zEfLq8/f///
YE8xsaBgECEvj44O/z8AETFfsI+/f/HAP0+Anx7/oC8QDhEAoN9vwVAPgIBP7+Ff729fTsBfP19uwG7+0M8RYGDf//BPYM//r1AAP0F/kE/P38/gkEEfXp
BPwE8f4AFQEM/PgE9A70FgLjD/sB9w0EGwb97woNCBf7+/34+gYKAhH58PP5Bf0E+QfsFAcUAwb1+hP2+A/08vkNABLbAAbvCgcE/QML//AJAgcD9O0E+P
74BfAM/AD7AAv0AgT5/gjlAALo+wTv9vEV/O33BQgaAgf8+wDu+Aj//gEEAQTzAPf7ARL//A0D8Pn3CQD6+hEG+f7+DPsA+gn9AQn9DgP6//f1+wX8Ev8M
AfH9FvT3/fMC+gz//uc42Pzy5BHh3O3w9vn7AOXg3Oz48fb3AgD0BvkI9hIp8wgO/x8UAfQiIscEBgAC+hP/Ahfx5vzlAfj18foJBBj35fgU8Qjr/uz7/g
r7/vH5+ff0+v//BvsAE/AJ/fsF6gjy/AInEQ369wYOCA7/DQD8/gwFBP76CwINCgMDCvn17QEFABIEGgIGCgUJAQwNAf4E+wkBBwkCBwH5BfX+BP7qAgIZ
DfoFDg7p8wkK9vf78PH67wUo/gL9//77FfsK9Rr5APb9Df39+yTp8/D4KucB8Oz1FfsG9QD8/PUEASHq5wEGEAb+/+r89Q8G8BUMEBEE9vkK8gELAAsIAg
j59QYCAgj8AvT0AAT89gXqBP3qCAn7C/D+9/IA/fwG+gr+9Ov/5fkB8gT5/PAM5fb79An2CfcW5f8H8vz+A/3+6gcECO3hBuzp//4BEPcBBv/vEAwJCQkD
CQYMFw4JCwQJBwECDgsHAwfzBAoRBfvy+PgA+fwa9e/b5vMOBvsMFBoSFQzzFuXr5gsa8gEJ/Qf80A4BD/r+BvgB+Qjc/+MDJwD5BQEA/QgCERb29OwMFf
wEA/kCA/sGAf4HAP/69QMCBBb9DfwLCQD9BRr+DAMGDv0B+Qj+DP38Be32/QL1AQLtBfz+9QEW/vn78fv1+/Ub9vT8ARgNCAcHCQL/+AcMGP8HEwEc/QYJ
CgD/AwsL+xcL6QAb/PUK4inw+/j49QcADAQIBAr/+fIXBwEFCBP8/wUA+/PfBvoDAwYKBvwDA/MB8gYYBfr++vv59vELDwP28xoY9gPy/P7++wgEAAj7Bf
n8/fv3BAIE9/b8IPkHCP7/9/8HDQD/BP4K+fb8EvsM+fn7/ukB+wL8/BAF+v/79AgF7iX1+hDnBwkGAwgECAQECg4VCwf+Aw4DAgoIBwEI/QoLEBf29Qj1
CgvrGfIDBfr0CgDc5iMYGgcMAAr6E/kD/P75/wUK+/Ir9/vx/Pbi8wcL3fv1GhoE+fvrG/LzAOv8/BMMDAz+C/0B9/8N+vwB+fgi7Q0B9ggEBwb8AfkB+w
AICv33/wAN+QUADPsB9P8H/PUFARD39f/3+e348/3tBgb47wbrIwD++PkP9ujr6eLo7fTn8vz28Anq/u8D8gPmB/QBDPf//AEAAP/6CQ/E8g==
`,
};
