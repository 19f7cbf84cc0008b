// Written by bench/content/train.ts, from the Web Content Extraction Benchmark by Murrough Foley (CC-BY-4.0):
// https://github.com/Murrough-Foley/web-content-extraction-benchmark
import type { Weights } from './model.js';

export const WEIGHTS: Weights = {
  names: `
-26 footer -18 aside modal -16 related -15 disclaimer nav popup -14 menu -13 author dropdown fields form sections -12
button comments figcaption navigation -11 collections consent filter signature -10 complementary depth language legal
meta subnav third -9 bio buttons cookie cta figure header invisible odd posts sans th trending -8 archive btn carousel
cart dl floating shipping social specs teaser time -7 alert breadcrumb card controls dialog email fw input mobile
notice on rating review scroller sec signup sr us watch -6 actions back bar breadcrumbs checkbox code contentinfo date
expand expandable flow link links mega newsletter options profile scrollbar search status -5 badge banner caption
disabled even faqs hidden hover js latest ms publish question recent slide subscribe textwidget title topics uppercase
-4 absolute address border bottom comment contact copy copyright eb fade fc fixed info login logo media navbar nowrap
pagination reviews show shrink sidebar static value widget -3 align by clearfix contents expanded font grow horizontal
item label light list one pointer promo sticky submenu tablet tags top -2 between current custom fluid gap hero image
inline mode object pt small span stretch with wrapper xs -1 div inner li sm 1 padding section ul 2 bc category css
details grid no ol text wp 3 body cc desc description img pb standard tr transparent 4 and column height hentry last
level main medium pl post reverse rich single 5 article ba centered content features fl fullwidth middle overflow
overview parent 6 brand disc document entry field pad phone result spacing start weight xl 7 html name node number
under 8 neutral prose quick richtext 9 animation cos headings 10 long markdown master
`,
  words: `
-58 cookies -45 purposes -38 subscribe -37 sign -36 consent -35 cart -34 terms -33 advertising guides reply -32
newsletter -29 privacy -28 cookie please rights -27 skip -26 careers -25 accessories payment share us -24 policy
shipping websites -23 partners -22 advice blog posts -21 account information notice -20 latest news -19 email jobs
resources -18 products reserved -17 device shop store -16 love may me -15 order website -14 guide read view -13
contact log search -12 add been content our very -11 i -10 all any 11 for or real 12 the to 13 are full most offers
one through 14 these time way with 15 both need social ve were 16 and down offer still their where 17 learning over
set 18 directly should two users 19 avoid between common if like likely long many platforms system 20 across companies
focus has key yourself 21 before don easy every maintain said without 22 average but etc potential simple some uses 23
allows also complex include ll needs provides strong tasks 24 basic each includes instead its significant while 25
analysis during important run various 26 consider cost following into step that 27 monitor once when 28 making per 29
example multiple 30 than 32 can often
`,
  kinds: [
    `
-17 the -10 blog -6 center content grid -5 button field section -4 body html li strong ul -3 footer main -2 header nav
5 js 6 element 7 message 9 post 10 time 11 comment 13 blockquote 16 user
`,
    `
-13 postid -12 blockquote -8 share -5 auto related strong -4 article author em -3 meta post template -2 date li single
time width -1 contact menu ul 1 section 5 center 12 pagination
`,
    `
-12 price -8 element message product -6 home wrap -4 bg -2 time -1 content menu 2 btn date figure share 3 author 4 em
standard 5 single strong 8 the 9 article blog 12 figcaption postid 13 toc
`,
    `
-8 author -6 article blog -5 body html -4 category div -3 em -2 li list main span strong ul -1 container dropdown
footer item link time 14 product reviews 16 add
`,
  ],
  forest: `
RQAaADIN/+n/D//VMgZCFv/3YQv/Df/0VzYlN3IY/xb/+P/zPzYsM/8o/wb//UUAGgAyDf/t/w7/3GcEMQb/Ak42JTb/Gf8CJjT/JP/+MhA+BCQt/wr/9/
/q/xNCFwcAYyQnLP/z/9//9hwb/+wzEf/0/wgjPBwX/+s+BCcF//YmMf8c/wr/+f/qQhUHAEEPMgr/7/8L/+MyAv/uKQr/Ef/7IzwyEykUMgH/+v8P//n/
GzIb/+f/EB4ZHgj/4kUE/+3//kwGTgH//TEI/whxGiU0/xP/9v8bMQv/83EWbCP/B//t/wkeFxoAcBP/52cK/wn/9//kMgJHFP/z/wIyGiQuJBv/9f8UcS
X//v8NVBj/G//1TgEnK//9Zgr/5//xZgkEDiwq/wshM1cl//X/Dv/v//VkAnEb/wT/GGYQ/wf/9h0ZHQv/53AV/+4nKf8G//cyECI0PgRKBTQP/xD////6
//3/9iY6EgD/F//0//NFAG0B/wtkD0ED//f/60sR//P/CDISUglDH//vGwD/Cf/4//s/NlY9/xX/8//tHxUaAP/2/+kyHGcSJCD/8CM4JDcCGUkU/w//Af
/8/+8yBv/0/wktNv8F//b/Fx8VHw7/6i0i/wf/9DEIRQH/8v8CZwJWPWQkAhT/FP/5//n/7ScrcQr/8/8S//4fEgcA/+n/9jIcHxsnLjIE//7/EgYAHBz/
8P/7/wccHf/6ITQxBP/+/xD//f8VGgAeHnATbSBmDP/4/wj/8HIgTDtmCf8E/xH/+20K/wb/6kwLNj3/D/8B//3/7R8SBwD/7P/5MhojNiQg/+8kLjIB/w
FeLP8P//xyHf8E//YlMP8I//ICKf8T//IcHBMAHBf/7mwZ/wv/9v8GVx5UCf/4dQD/Bf/1TAcxCP8CVA5sMv8R//n/+//+GgBBCSMjQChTCAAN/w7/+P8A
////ASUwSxE4Ef/1/wT/C//2JzIAAP/3/w7/7B0LJzX/+v/sIjdcCD8qWA0nBf/3VTv/D/8A/wJvBy0k/wr/9v8FPSX/+/8H//ceD20D/wf/8BQAMQb/9U
QrIjc+BP8J////+E48/+r/ACIe/w0xDf/4SxD/C//6JCD/7iQsMgxtDf8Q/wH/Eh4CbQH/C//uZgsPAC03/wFlAf/8/+7/AhsA/wX/+RoAJTRMOxQA/wIh
Nf8M//v/+h8dUgkmNmYS//v/Cv/u//D/CgcA/+8UAP/5/xAkIP/vJC4xBjom//f/BzABXyP/B//1Mgb/Bf8QchwmOUsaHxT/+f8C/xT/7v/zHxcnM/8AHw
7/7//5ITYFAEcc/wL/8kQjIh3/B//8WAD/+DEc/xD/9S01/wr/8iAiTwD/A2wN/wf/8jIdbRD/ByAoQQAzHf8IMAP/7v8DbBf/Df/5/wM/Nf8R//gmHf/v
IyMwAv//FAByHG4c/wv/AP/6GwD/Dv/8aSdcAE8J/wX/+WAs//b/B/8EJCD/8j80IChUCiQsVQP/Cf//cBT/9y8L//r/BnAeMxP/+v8HDQD/Ef/5/wn/8w
kAJTAiAlsm//r/Df8GZgluOlgG//z/7v8FWAEzGv8D//MnPP8IXgX/Bv/0//AbAD0b//UJADIcSxJhDFwdWi1WK/8M/wNPAP/z/wL/9f/7/wz/C//zSxr/
9/8PPzRIH//2HQZbC//z/wdlESU6Xxv//F4zWwz/CB0f/wf/+f/7//NwIP/4/wj/8yQg//MlMG4U/wknF//4XQb/Af8OcR1TAv/8/+9kCGEIYBX/Cv/5Ii
3/B//0//ZsHzMR//4xCv8Cchz/F//9YSd1AHIDHxz/9v8EDwD/AB4T//r/DSQu/wL/8v/0LSVtH/8L//xjHv/zEwA0DTQBOCEOAP8B//T/9v8GcCD/9v8G
IzwdI/8P//7/+iYY//IhNW0gVRMxBP/9Zhv/Cf/2/wBkCHUAbS4eE//5/wj/+P/0//VLDP/1/wMFAHIC//UGACcjJxdAAf8H//j/CUUPICg5Ef8A//X/B/
/x/wUhNUUW/wL/Cv/5HxxtAf8MHghbD//z/wNLBmAxOiv/9/8B/wj/AUoBWwxtLv8L//tbEf/z/wb/+GwfSxIqADEUZQL/Bf/6//L/CnIa/xf//QQKbDEy
HmUcbi3/Bf/+//j/DP/2//wgIGAF//P/BFY8Hx1mCSMqMAL/+v8D//k/NBsASSf/Bv/5//3/9lwP/wn/+P/zBggxBmAK//f/ACcr/wUnMSQr/wX/9AcAWw
D/8v8DWwb/CCc0/wf/+QYY/wr//DIsLRdtJf8J//g/KGUCQQBQGv8N//xBPf/+cA7/+v8R//xvJDIZ//v/8P8I/w1pGv/1bAr/DD0iICH/90EAUSb/CP/+
QTlGOSkQ//v/Av/2bwb//f8MbCL/Cv8BcBsEEC4M//7/Bf/6SwlZFGQV//j/Bv8IbhU/L3Ac//z/E//8bhf/92EA//r/CSYc//UbAD8naBr/928Q/wX//i
kSNAD/9x0h//z/B28P////CxAAAQz/+P8G/wl1AF0GSxQqBSsN//r/AmEI/wVYMv/5/wlDJP8Q//z/BSQu/wFvAyAk//X/Bv/wcBNqMG0gbCT//P8EcAn/
/f/0/wpkETsO//txEf/8JjlYDf8L////92wo/wv//AYIORlKOlQJDwBSH1IGVyH/+v8D//j/CFUD/wz//kIW/wkeFP/2/wP/9f/7/wYyHic0QANkOyIs/w
n////3HBr/+P8BZQIhN/8B//UgKP/2/wRxGv/8DwD/Dv/8cBRuMm4wKwhOHP/1/wH/Av/w/wJnCkQr/whyEf8G//BuHDAD/wz//VgO//b/AgwASxMqAEUB
XABaIP/+/wj//CkU//j/Am8kWidVBP8J/wBZGf/7/wL/C/8H//YyHhMADwAtNTID//5xBf/4/wlQGm8l//3/Cf/2bxAjAf/6/wgdGv/0/wP/BP8IVTo3Gv
/4Jhj/910GHBxFA/8A//RXNv/+ITYcIP8I//7/+x4W/w0fGv/9/wf/+jIeAAgiAv/7EABwHD4IRghlHP8E//cyE//+//D/9XUA/wf//UwA//z/EP/6/wgi
FyIBJif/+f8GRQBSJ/8K//xlEP8D//ovAVwF/wn//EE9YRT//v/3cSj/Df/6cgJnEf/5/wJyHFU8dgAlNv8F//4kMP/4/wY/GP8I//glLh4d//3/Ch4k//
P/BmwG/woQADEbMBI7D//9EwAcGk4H/wD/9ic4chP/B//+//7/B//3//YpGP8L//sbAF4gORU2Gz8lbS7/Bv/1bRL/B//9cSNOK/8G//n/9gAA//f/A/8I
Awj/+P8CAgEkI//2WwwPAGED/wL/+14b/wn//f/7cBQpFjER//v/Av8FWxRvE/8D//j/CmUkPR//+yIebwL/AGYPbxv/Cv/+cRv/+P8EbjFfJv8BJxD/CP
/3Ugj/Bv/8//o/NDERAgEGAP/7/wJyBf/8YQFxDP/0/wH/BSkYRgAlN/8Q////Av/7QDz/9P8EVTw6G//4Jjk5E2EBWwtOPP/+/wj/+kQh/wH/CGE4//tV
Af/7UhD/Cv/+//j/+2oW//YqBQEGQBUxBv/6VyJiDP8IJyn/Av/7ITb/Bv/7JCz/AGUL//L/A/8D/wJsH14qXAhEK0Mf//3/Df/4cRT/CP/5//xmC//9Zh
BwD//+Xir/DP/6XBb/+/8L
`,
  network: `
CAcMBjcdAx0PCwkFBAMDGAIAAAUaAAEEEwEZDDQsKShKQjc6UVpKZ3MjChNKbBMUCx4ZLSolLUUuKkwlL0ULTRUrK01DGi0rTAkJFCJPKywqTQ4NESNYPC
0pTRAPDSJJDSssTA4NFSFBRkYuRzQ7EidBGgIDCQk2LjAvMTExMSs2HiY2HDYuN0A2DjYXJj5ZUz5TVz5FPU1dER0vJmFAGkA2MCwkHxoaPhQQECE/EBAe
OhA/MSdCPCYQQ1liMSo5OTonJjA4QCUiGB46H3EddR8hcikddSAQIkldGCMsW2kbJDE2GWAqbWIYIjI2F1kkdVsVIC40EFEcM2AcJTQ3G1UTICI5JzZfKy
86LRYaLSxmUGFhX19YWFplUDljWmBsWXFjL2FGNSZAJCFEJSw9Xhk1FO8NCv/2+P74BxMXCgUBIPIN/vX5BvrsB/wIDeXm2+zv8AT9CxocEAP+/AsH+/sC
8RoJAwMN/wADDPQKAPwGIAfyBAQNDAf8+P0GFPoGCgECAPT7G/cT/vkEAgLyB/gSA/oQAAz9De/7AwUZHhUMB934Fu4BK/D6+AMCAAP9/wTzDgD3CvsE6v
f9+/z9CBH17wDu//wABhL9AMv3BvL98g/9+grz9PXlDQD29fXxAg309O8UBQbiFggKDvXw/gj57An+BgACDw/xC/8K+yUTBPgIBQ0IEfwVCeH1AQ0GBQAM
BAcJAQYJ/Pz9DQD/EP8N/vYQCg4JC/8BAfb+CgUHDPsG/P4PDPjn8/wZDgXxDQ3u/hAZ8Pr9/fv1+Rgn7wQCAQr+HQwPARry7/QAD/X59A7w5PILJAH0//
v7BAT7/wYPGhQNDvT3AO3+BvwB5QD7HBkD+wX4/REMDBAdGQALHQEMJQgKCP4N/wX9AQT3BP4E/gcA/wT0+PoBBwME+Qb1CgkECwsE+QX7BAIDEvX8+QL3
EQUNBg0C+f8ABP3/+esUCg8FAAMW4yIBChMJBPoJBgIB/gQH/vsO+AH9CPnwAQX4AAtDGf4pBwQZBwoPDv3Q7/f49/kKBf/6DRkNAfv/Gg0CAAwFCgMQ9w
kE+wYJBQ4B9vn+9gXyDBr7/QL6CwkEBBIK9Pj28vr48v8HAwDzBvPo/voHB/rz7Qvq9/QHCPf99vn2Bv0GBfME+uX0D/cK+eny9O79+/7+/xYACPYEEvUu
7vPs5RQMAQoKDA0VCwkUAwkHBwgFAwULAwr2COsSDwcbBPvt9xIb9h3y8Pz6AgD/CPUTGwMSCQ7uCurw9PgEERD9/gMhC/D1///39Pnx/ewNCxwB+woM9w
AD8PfyE/r68/QM8vQN+hEEDP39APsDBfr6APrnEv8I+voG/fr6Dfrw+/kF8Pn/EP8J/fkE9gIBEPz39Pb/ARoHBPYCFgwP8gUCCAoLCwMHAfjqAQEDBwwD
7xIBDQYF6Pod+v0b7uz++/8G1/n6+AEFCPjo9iEYIQME9xjwBP0B+wT0BPIEIfgE9er5B+UEBd/w5gIF6wQD8g7/BhALDv38AwX8//77/wT76ycABgoADQ
QH/wbx6Af4+gYFAPz65xb5EgsLBgT46PkA+v8E/QEG+/r/Dv8C8wL59/ToMuzw+gQe8OPr9ufu7vfj7P7x9P3//vsH7wP2C/T3CPn/BvUDCf4DEBC+8Az3
8u8PCQ37Avr2/v0RDfzq/QgHCvz57AkL6xAGCQ76/Pf+/QAMAwf6/RPoBxEFCe8BAOgC5AD95AwIAAXd9v7oCwEICOkDAQDt1fH3A+cC/e/p//Dw+uwM+/
HpBvH+BOcJBfPt/u0D+wb2/vUI/AUJAwrrAfsMCwULDAwPBgsWBv8ODQgDBAQSBQcA/+sIC/4JAwjo/PkQCBoAAusF/xQABQgNHxICBf0PHADXDgv7+wkK
BwADDgYMBfsBBQj1B/APG/H+AfwC+v77GCgDCPn3+v8ABwUGAgIA6QYCAgEQBwH5+AMOAQUBBgYBDgYOCAECAhAJ8AcJAwPp+vsC7gEFD/b9Dvv8Agwe+T
P3AQTyGgsDBQgEBwwHBxQXBQYABgQLBgryC+wI8xX4Cxnv6An4DBXqJvr4+PD/Av3f8hcUEw7+Avro9/T3AATq+P7/FwgCAwP/6wANDvEB9ggR6Pb3/QwA
AwDx+AMF+fr2+wH2/ff1+AD+Bvv5AAr8/QDt+u8FAQQGAf4G+f8CDwsLA/77AfoAAA34/PLzBPgC/vDv+/T25wz9GwgA+RMs+fL18+/y+PLl7ub29gABB/
MG9Qnx+PEaDekOAPMVARL3BRPU8Qzk+hH69gIMBe8E9goA4vET9PT1AfgG/gIOAPMFAfYF+/4C+P7x+fn2CfzlAgEBCfDm/AwA/fX0Dvf4A+0B/QMIAwP/
9P8JAQv38v3u6wED/xHz+PT9+vsHCwL1/fDr+gr7/hMHAvsEAe78Ag4F/OgT1ffw5R3z7P8C//8HBfvu5fAD+wXvDPj88AH78Rgv7Q8f+SQSD/8lC8r7AP
728vn3+PsWFBITDxEDAv31+wEJ/hr0AREEAf3tDfb4+vvr8/YIA/336Pb28AEH3fEABPn08fr9/P/98vX77wX9+wAJBgT7ARDi/v4RBv4LABb3+gH8Cv8A
+xgEBAIH+/4D9BXlAP3yCwD39wAU6xIBCAETGvTy9fDr9+/75u/g8vAG+Qzp8/P67+ny+Pv8DfME8uX/+/oN2PAC7AH8BO0D+wYCAQP+ACj8/PH+GvsOC/
33CAEOAwIQ+/QADe7y+vsM9/wH9e4E+wIFHfv4/ev9AfIHA+kK+ALy9v73+Q76/ff68Afs+gb6/fQI9RDx7ff+B/f//xD2Bwn1BPwBBwDy/QYd997xAPQT
E/vsCRcODAYGCQ0KDf4LExcEBwYJB/4FDhECCwHtCQIZDfnzCfDvCvslBQ==
`,
};
