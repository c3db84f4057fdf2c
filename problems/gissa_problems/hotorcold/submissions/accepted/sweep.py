"""Guesses the vocabulary in order, round and round, and takes no notice of the hints."""

import sys
from itertools import cycle, islice

# `gissa regenerate friend` writes this list.
WORDS = """
aa ab abort about above absolut absoluta absorbera absurt ac acceptera accepterar accepterat access ack action
ad adam adams adhd administration administrativa adolf adress adressen adrian advokat advokaterna af affisch
affischer affär affären affärer afghanistan afrika afrikanska aftonbladet aftonbladets again age agenda
agendan agent agera agerande agerar aggressiv aggressiva agnes ah aha ahlin ai aik air aj aja ak aka
akademiker akademisk akademiska akt akta aktier aktiv aktiva aktivera aktivitet aktiviteter aktivt aktuell
aktuella aktuellt aktörer akustiska akut akuten al alan alanya alban albert albin album albumet aldrig alex
alexander alexandra alfred algebra algeriet ali alice alingsås alive alkohol all alla allan allas alldeles
alle allen allergisk alliansen alliansens allierade allihop allihopa allmän allmänhet allmänheten allmänna
allmänt allra alls allsvenskan allt alltför alltid alltihop allting alltmer alltså allvar allvarlig allvarliga
allvarligt alm alt alternativ alternativa alternativet alternativt always am amanda amatör ambassaden
ambassadör ambulans amen america american amerika amerikaner amerikansk amerikanska amerikanskt amiralen amok
amon amsterdam amy an ana analys analysen analyser analysera anar anarkistiska anat and anda andas ande andel
andelen anders anderson andersson andetag andra andras andre andreas andrew android andy anekdotisk anfall
anfallet ang ange angel angeles angelo anger anges angivna angrepp angående anhängare anhöriga animals animen
aning aningen anka ankara anklagar anklagelser anknytning anknytningar anlades anledning anledningar
anledningarna anledningen anläggning anläggningen anlände anländer anmäl anmäla anmälan anmälda anmälde
anmäler anmälningar anmält ann anna annan annans annanstans annars annat anne annie annika annons annonser
annorlunda anonym anonyma anonymt anpassa anpassar anpassningar ansedda anser anses ansikte ansikten ansiktet
ansluta ansluten ansluter anslutning anspråk anställa anställd anställda anställdas anställdes anställning
anställt ansvar ansvarar ansvaret ansvarig ansvariga ansvarslöst ansåg ansågs ansöka ansökan anta antagligen
antal antalet antar antas anteckningar antennen anthony anti antingen antog antoine antologin anton antonsson
antyder använd använda användare användaren användarnamn användas använde använder användes användning används
använt använts apa apotek apoteket app appar apparater appen apple april apropå ar araber arabiska arbeta
arbetade arbetar arbetare arbetat arbete arbeten arbetet arbetets arbetsdag arbetsdagen arbetsförmedlingen
arbetsgivare arbetsgivaren arbetsinsats arbetskläder arbetskraft arbetslivet arbetslös arbetslösa arbetslöshet
arbetslösheten arbetsmarknaden arbetsmarknadsminister arbetsmiljö arbetsplats arbetsplatsen arbetsplatser
arbetstid arbetstider arbetsuppgift are arena arenan arg arga argument argumentera argumentet ari ariska
arkitektur arkiv arktis arlanda arm armar armarna armband armbanden armen armé armén arne arnold arrangerade
arsenal arslet art arter arthur artikel artikeln artiklar artist artister arv as asiatiska asien ask aspekter
ass assistent asså astrid astrologi asyl asylsökande at att attack attacken attacker attackera attackerade
attackerar attans attention attityd attraktiv attraktiva au audi auf august augusti auktion australien
automation automatisk automatiskt automatvapen av avancerad avancerade avanza avbryta avdelning avdelningen
avdrag avgift avgiften avgifter avgå avgår avgör avgöra avgörande avkastning avkastningen avklarad avlägsna
avsedd avseende avser avses avsevärt avsikt avskaffa avskaffade avsky avskyr avslag avslut avsluta avslutade
avslutades avslutar avslutas avslutat avslutningsvis avslå avslöja avslöjade avslöjar avsnitt avsnittet
avspärrat avstängd avstängda avstå avstånd avståndet avsändare avtal avtalet avtog avundsjuk avvakta ax axel
axeln axlar ba babe baby back backa backar backen backman bacon bad bada badet badrock badrummet bajs bak baka
bakar bakbenen bakgrund bakgrunden bakgrunder bakom baksidan bakåt balans bali balkong balkongen ballar bana
banan band banderoll bandet banditer bandy bang bank banken banker bankerna banor bantning bar bara barbara
barbro barcelona baren barker barn barnbarn barndom barnen barnens barnet barnets barnpassning barnpornografi
barns barnsäng barnvagnen barriär barrow bartlett bas basen baserad baserade baseras baserat basic basket
batman batteri bay bayern bbc be beach bebis beckett becky bedrar bedriva bedriver bedrägeri bedöma bedömde
bedömer bedömning bedöms befann befinna befinner befintliga befolkat befolkning befolkningen befolkningstäthet
befäl begav begravd begravning begravningar begrepp begreppet begriper begränsa begränsad begränsade begränsar
begränsas begränsat begär begära begäran begärt begå begår begått behandla behandlade behandlar behandlas
behandling behandlingarna behandlingen behov behovet behändigt behärskade behå behålla behåller behöva behövas
behövde behövdes behöver behövs behövt being bekant bekanta beklagade beklagar bekostnad bekräfta bekräftade
bekräftar bekräftat bekräftelse bekväm bekvämligheter bekvämt bekymmer bekämpa belasta belgien bella
belysningen belägen beläget belägg belöning bemöta ben benedict benen benet bengaler bengt bengtsson benjamin
benny bensin bentley ber beredd beredda beredskap berg bergen berget bergman bergs bergslagen bergström berlin
berns bero berodde beroende beroenden beror berra bert bertil beräknas berätta berättade berättar berättarröst
berättat berättelse berättelsen berättelser beröm berömda berör beröva besatt besegrad besegrade besked
beskrev beskriva beskriver beskrivning beskrivs beslagtogs beslut besluta beslutade beslutar beslutat besluten
beslutet beslöt best bestod beställa beställde beställer beställning beställt bestämd bestämde bestämdes
bestämma bestämmelse bestämmer bestämt bestå bestående bestånd består besvara besvikelse besviken besvär
besättningen besök besöka besökare besöker besökt besökte bet beta betala betalade betalar betalas betalat
betalning betalt bete betecknar beteende beteenden beter betnér betrakta betraktas betryggande bett betting
betyda betydande betydde betydelse betydelsen betyder betydligt betyg bevara beverly bevis bevisa bevisar
bevisat bevisats beväpnade bey bh bi bibeln bibliotek biblioteken biblioteket biceps bidra bidrag bidragen
bidraget bidragit bidragsberoende bidrar bidrog bifoga big bil bilar bilarna bild bilda bildades bildar bildas
bilden bilder bilderna bildspråk bildt bildts bilen bilisterna biljett biljetter bill billig billiga billigare
billigast billigt billy bin bina binder bingo bio biologi biologiska bipolär birgitta bistånd bit bita bitar
bitch biten biter bits bitter bjud bjuda bjuder bjudit bjöd björklund björn björnar bk bl bla black blad
bladet bland blanda blandade blandar blandat blandning blanketten blekinge blev bli blick blickar blicken
blind blir blivande blivit block blockerade blockeras blocket blod blodbad blodet blogg bloggar bloggen
blogginlägg blogginlägget blomkål blomma blommor blommorna blomstrande blond blott blow blue blues bluff
blunda blyg blå blåa blåsa blåser blåst blåste blått blåögd blöder blödning blöt blött bmw bnp bo bob bodde
boden boende boet boi bojor bok boka bokade bokar bokat boken bokhandel bokhandeln bokslut bokstavligen
bokstavligt bokstäver bolag bolagen bolaget boll bollar bollen bollnäs boman bomb bomber bond bonde bonds
bones bonus book bor bord borde bordet borg borgen borgerliga borgmästare borlänge bort borta bortom bortsett
bortåt borås bosatt bostad bostadsmarknaden boston bostäder bostäderna bot botad bott botten box boxaren boy
boys br bra braka brand brandbilar branden brandenburg brandkår brandkåren brandon brandt brann bransch
branschen brasilien bred breda bredare bredd bredden bredvid bremer brett brev brevet brian brickor brinna
brinnande brinner brist bristande bristen brister bristningsgränsen britt britterna brittisk brittiska
brittiske bro broder bromma bron brons bror brorsan brott brottare brottas brottet brotts brottslighet
brottslingar brown bruce brud brudar bruk brukade brukar brun bruna brunn brunswick brunsås brutalt brutit bry
brydde bryggerier bryr bryssel bryta bryter bräcklig brände bränder bränna bränner brännvin bränsle bränt brå
bråk bråka bråkar bråttom bröd bröder bröderna brödrost bröllop bröst bröstet bröstvårtor bröt btw buckley bud
buddhister budget budgeten budgetpropositionen budskap budskapet bugg bull bullar bunny burk busar business
buss bussar bussen busstationen busstrafik buster but butik butiken butiker butt by byar bybor bygg bygga
byggas byggd byggda byggde byggdes bygger bygget byggnad byggnaden byggnader byggs byggt bylund byn byt byta
byte byter byteshandel byts bytt bytte byxor byxorna bä bägge bär bära bärs bäst bästa bättra bättre bättring
båda både båt båtar båten böcker böckerna bög bögar bön bönder bönor bör börja började början börjar börjat
börsen böter ca café cal call cameron camp can cancer career carl carla carlos carlsberg carlsson caroline
carpe carro carson cart cary case cash casino cd cecilia celler celtics censurerar center centern
centerpartiet centimeter central centrala centralen centralstationen centralt centrum certifiering chalmers
champagne champion champions chan channel chans chansen chanser charles charlie charlotte charmig check chef
chefen chefer chefredaktör chelsea chemtrails chester chez chicago chief children chili chilisås ching chips
chock chockad chockerande choice choklad chris christer christian christiania christina chrome cigaretter cigg
cirka cirkel cirkus citat citera citizen city civil civila civilingenjörer ck claes clara clark classic clear
clinton club cm co coach cobb cod cola college come commander community con conway cool coola coolt coop
cooper copenhagen cost costa cover cp creepy crescent cristina crossfit cup cupen cute cv cykel cykelbana
cykeln cykla cyklar cykler cykling cyklister cylinder cylindrar da dag dagar dagarna dagars dagbladet dagbok
dagen dagens dagis dagisbarn dagliga dagligen dags dagsläget dahl dalarna dalen dallas dalta dam damen damer
damerna damm damn damsidan dan dance daniel danielsson danmark danny dans dansa dansade dansar dansen dansk
danska dansken dar dark darren data dating dator datorer datorn datorsystem datum dave davenport david davis
dawson day dc de dead deal debatt debatten debatter debattinlägg debut december decennier default definiera
definieras definition definitionen definitivt dehär dej dejt dejta del dela delad delade delar delarna delas
delat delen delfin delikat dels delta deltagande deltagare deltagarna deltagit deltar deltog deltävlingar
delvis dem demokrati demokratin demokratisk demokratiska demokratiskt demon demonstrationen den denna denne
dennes dennis densamma deodorant depp deppigt depression deprimerad der deras design designat desperat dess
dessa dessutom dessvärre desto det detalj detaljen detaljer detaljerna detsamma detta development di diabetes
diagnos dialekt dialektalt dialog dick die diego diesel dig diggar digital digitala digitaliserad digitalt
dike dikt diktatur din dina dinosaurier dip diplomatisk diplomatiska direction direkt direkta direktör dirt
diskret diskriminering diskussion diskussionen diskussioner diskutera diskuterade diskuterar diskuteras disney
distans distinktion distribution distrikt dit ditt dittills div diverse division dj djup djupa djupare djupt
djur djuren djuret djurgården djurägare djävlar dk dn dna do dock doft doften dog doktor doktorn dokument
dokumentär dokumentären dold dolda dollar dolores dom domare domaren domarens domen dominerar domineras
domkyrka domstol domstolen don donald doppa dortmund dos dotter dotterbolag dottern down doyle dr dra drabbade
drabbades drabbar drabbas drabbats drack drag dragit drake draken drama dramatiskt drar dras drev drick dricka
dricker drift drink drinkar driva drivande driver drivit drivkrafter drivna drivs drog droger drop drottning
drottningholm druckit dryck drycker dryg dryga drygt dränka dröjer dröm drömde drömma drömmar drömmarna
drömmen drömmer drömt du dubbel dubbelt dubbla duell duellen duger dugg duktig duktiga dum dumma dummaste dumt
duon dusch duscha duschen dvd dvs dx dygn dygnet dyk dyka dyker dykt dylikt dyr dyra dyrare dyrt däck där
därav därborta därefter däremot därför däribland därifrån därigenom därmed därpå därtill då dåd dålig dåliga
dåligt dårskap dåvarande dö död döda dödade dödades dödar dödas dödat döden dödligt döds dödsfall dödsstraff
dök dölja döljer döma dömd dömda dömdes dömer dömmer döms dör dörr dörrar dörrarna dörren dött döttrar each
earl earth east ebba echo ed eddie edition edward effekt effekten effekter effekterna effektiv effektiva
effektivare effektivt efter efterbliven efterfrågan efterfrågar eftergifter efterhand efterkommande
efterlängtad eftermiddag eftermiddagen efternamn eftersatt eftersom efteråt eg egen egendom egenskap
egenskaper egentliga egentligen eget eggen egna egypten eh ej ek ekdahl eko ekologisk ekonomer ekonomi
ekonomin ekonomisk ekonomiska ekonomiskt ekorre el elak elaka eld elden eldorado eldsjälar elektriska element
elementen eleonora elev eleven elever eleverna elias eliasson elin elisabeth elit eliten elitserien elizabeth
ellen eller elliot elsa eluttag elva elvis eländiga em emellan emellanåt emellertid emil emile emma emmaboda
emot empati empatisk en ena enastående enbart end enda endast energi energin eneroth engagemang engagera
engagerad engagerade engelsk engelska engelskspråkiga england english enhet enheten enheter enhetliga
enhälligt enkel enkelt enkla enklare enklaste enlighet enligt enorm enorma enormt ens ensam ensamhet
ensamkommande ensamma ensamstående ensamt enskild enskilda enskilt enstaka entré ep epa er era eran erbjuda
erbjudande erbjuder erbjuds erbjöd erfaren erfarenhet erfarenheter eric ericson ericsson erik eriksson erkänna
erkännande erkänner erkänt ernst ersätta ersättare ersätter ersättning ert esa eskilstuna eskort essunga
estland et etablera etablerade etanol etapp etc etnicitet etniska ett etta ettan eu euro euron europa
europaparlamentet europas europeisk europeiska eurovision ev eva evenemang evenemanget event eventuell
eventuella eventuellt eviga evighet evigt evolutionära ex exakt exakta examen examensarbete exempel exempelvis
exemplar existens existera existerande existerar exklusivt exodus expansion experiment experimentet expert
experter exploatering expressen externa extra extrem extrema extremt fa fabrik fabriken face facebook
facebookgruppen fack facket facts fader fadern fagersta fair fake fakta faktiska faktiskt faktor faktorer
faktum falkenberg falköpings fall falla fallen faller fallet fallit falsk falska falskt falsterbo falun familj
familjehem familjen familjens familjer fan fanatiska fanken fann fanns fans fantasi fantasifulla fantastisk
fantastiska fantastiskt fantasy far fara farbror farfar farlig farliga farligt farmor fars farsan fart farten
fartyg fartyget fas fascinerande fascism fasen fast fasta fastigheten fastigheter fastna fastnade fastnar
fastnat fastän fat fatta fattade fattar fattas fattat fattig fattiga fattigdom favorit favoriter faye fb fc fd
feber februari fel felaktig felaktiga felaktigt felet felix fem feminism feminismen feminismens feminist
feminister feministisk feministiska femman femte femton fenomen fenomenal fest festa festen fester festerna
festival festivalen fet feta fett ff fi fick fickan fiende fienden fiender fientlighet fiffigt fightas
fighters figur figuren fika fiket fil filer filip film filma filmade filmar filmen filmer filmerna filosofi
filosofie filt filter fimpar fin fina final finalen finansiera finansieras finansierat finansiering
finansieringen finanskris finansminister finansministern finare finaste finch fine finger fingers fingrar
fingrarna fingret finland finlands finländsk finna finnas finner finns finsk finska finskt fint fira firade
firar firas firma first fisk fiska fiskar fiskarna fisken fist fitta fixa fixade fixar fixas fixat fjantigt
fjol fjärde fk fl flagga flaggan flash flashback flaska flaskan flaskor fler flera flertal flertalet flest
flesta flicka flickan flickor flickorna flickvän flippar flirt flit flitiga flitigt floden flor florida
flottan flotten fluga flugan fly flydde flyende flyg flyga flygande flyger flyget flygplan flygplanet
flygplats flygplatsen flygresor flykt flyktingar flyktingläger flyktingmottagning flyr flytande flyter flytt
flytta flyttade flyttar flyttas flyttat flyttstädning fläktar fläsket flöda flög flöt fm fn fniss foi fokus
fokusera fokuserade fokuserar folk folke folket folkets folkgrupp folkmord folkpartiet folks fonder for ford
fordon fordonsindustrin form format formel formellt formen former formuläret forna forsberg forskare forskning
forskningen forster fort fortare fortfarande fortgår fortkörning fortsatt fortsatte fortsätt fortsätta
fortsätter fortsättning fortsättningen fortuna forum forumet foster fosterställning fot fota fotboll
fotbollsspelare foten foto fotograf foton fox fp fr fra fraga fraktas fram framför framföra framförallt
framföras framförs framförts framgång framgångar framgångsrik framgångsrika framgångsrikt framgår framme
framsidan framsteg framstå framstår framtid framtida framtiden framtidens framträdande framåt framöver fran
francesca francis francisco frank frankfurt frankrike fransisco fransk franska fred fredag fredagen fredags
fredrik free french fri fria frid frida friedrich friends frigöra frihet friheten frilansare frisk friska
friskola friskt fristående frisyr fritera fritid fritt fritz frivillig frivilliga frivilligt from front
fronten fru frugan frukost frukosten frukt fruktansvärd fruktansvärt frun fruntimmer frustrerad frysa frysen
fryser fryshuset främja främlingar främmande främst främsta fräsch fräscht fråga frågade frågan frågar frågat
frågor frågorna från fråntas frånvaro fröet fröjd fröken frölunda fuck fuckade fucking fuel fuktiga ful fula
full fulla fullaste fullkomligt fullständig fullständigt fullt fult fun fundera funderade funderar funderat
fungera fungerade fungerande fungerar fungerat funka funkade funkar funktion funktionalitet funktionen
funktioner funnit funnits furu fusk fy fyfan fyll fylla fyllan fylld fyllda fyllde fyller fyllt fynd fyra fys
fysik fysisk fysiska fysiskt fälla fällande fälls fält fältet fängelse fängelset fär färdig färdiga
färdigställa färdigt färg färgen färger färre färsk färska färskt få fågel fågeln fåglar fånga fångade fångar
får fåtal fått föda född födda föddes födelsedag födelsedagen föder föds föga följ följa följaktligen följande
följare följd följde följderna följer följs följt föll fönster fönstret för föra föraktet förare föraren
förband förbanden förbannad förbannade förbannat förbereda förberedd förbereder förbi förbindelsen förbjuda
förbjuder förbjudet förbjudna förbjöds förblev förbli förblir förbud förbund förbundet förbättra förbättring
förda förde fördel fördelar fördelen fördjupade fördomar före förebild föredrar föregå föregående föregångare
förekomma förekommande förekommer föreläsare föreläsning föreläsningar föreläsningarna föremål förenas
förening föreningar föreningen förenklar föreslog föreslå föreslår förespråkar föreställa föreställde
föreställer föreställning föreställningen företag företagare företagen företaget företagets företagsekonomi
företrädare företrädesvis författare författaren förflutna förföljer förglömma förhand förhandla förhandlingar
förhandlingarna förhindra förhindrar förhoppningsvis förhållande förhållanden förhållandet förhör förintelsen
förklara förklarad förklarade förklarar förklaras förklarat förklaring förklaringar förklaringen förklädd
förkyld förkylning förkylningen förlag förloppet förlora förlorad förlorade förlorar förlorare förlorat
förlust förlusten förluster förlängde förlängning förlåt förlåta förlåtelse förlåter förmedla förmodligen
förmåga förmågan förmågor förmån förmåner förmögenhet förnedrad förneka förnekande förnekar förnuft
förnödenheter förordningar förorenat förorten förr förra förresten förrförra förrän förs församling försatt
försenad försent försiggår försiktig försiktigt förskola förskolan förslag förslaget först första förste
förstod förstoppning förstå förståelse förstår förstås förstått förstör förstöra förstörd förstörde förstört
försvann försvar försvara försvarade försvarar försvaret försvarligt försvarsmakten försvarsmaktens försvinna
försvinner försvunnen försvunnit försäkra försäkring försäkringskassan försäljning försäljningen försämring
försök försöka försöker försöket försökt försökte försörja fört förtjust förtjänar förtroende förtroendet
förtryck förträfflighet förts förut förutom förutsatt förutsätter förutsättning förutsättningar
förutsättningarna förvaltare förvaltningsrätten förvandlas förvandlats förvaras förvirrad förvirrande förvisso
förväg förvänta förväntade förväntar förväntas förväntat förväntningar förvärva förväxla förvåna förvånad
förvånande förvånansvärt förvånar förälder föräldraledigheten föräldrar föräldrarna föräldrarnas föräldrars
föräldraskap förändra förändrade förändrar förändras förändrats förändring förändringar förövrigt fötter
fötterna ga gabriel gaga gagnar gaius galaxen galen galenskap galet gallo galna galning game games gamla gamle
gammal gammalt gammla ganska garantera garanterar garanterat garanti gard garden garderob garderoben gas gasar
gata gatan gator gatorna gatt gav gavs gay gb gbg gd ge gekås gemensam gemensamma gemensamt gemenskap gemma
genast general generalen generation generationen generationer generella generellt generös genetiska geni genom
genombrott genomför genomföra genomförde genomfördes genomfört genomgång genomsnitt genomsnittlig
genomsnittligt genomsyra genomtänkta gentemot genuint genusvetare george ger gerald ges get gett geväret ggr
gick gideon gif gifs gift gifta gifte gifter giftermålet giftet giftigt gigantisk gigantiska gill gilla
gillade gillar gillat giriga girl girls gissa gissar gissning gitarr givande given givet givetvis givit gjord
gjorda gjorde gjordes gjort gjorts glad glada gladare glas glaset glasgow glass glasögon glasögonen glatt
glenn glida glider global globala globalt globen glodde glädje glädjen glänsande glöden glöm glömde glömma
glömmer glömt gnagare gnistan gnu gnäll gnälla gnäller go goa god goda godare godaste gode godis godkänd
godkända godkännas godkänns godkänt godmorgon godnatt gods godtyckligt godzilla gold golden golf golvet good
googla google gordon gossen got goteborg gotland gott gp gps grabbar grabbarna grabben grad grader gram
grammatiken gran grand granen grann grannar grannarna granne grannen granska granskning grant gratis grattis
grav graven gravid gravida gravstenar great green greene grej grejen grejer grejerna grekiska grekland gren
grenar grep grepp greps greta grey griffith grill grilla grinden gripa gripen gris grottorna group grov grova
grovt grund grundade grundades grundare grundaren grunden grunder grundlag grundläggande grundskolan grupp
gruppen grupper grupperna grym grymma grymt gryningen grädde grädden gräns gränsen gränser gränserna
gränskontrollerna gränspolisen gräs gräset gräsmattan grät gräva gräver grå gråt gråta gråter gråtit grått
grön gröna grönsaker grönt gröt guardian gubbar gubbe gubben gud gudar guds gudstjänst gudstjänsten guide gul
gula guld guldet gullig gulligt gult gumman gump gunilla gunnar gustaf gustafsson gustav gut guy gyllene gym
gymmet gymnasieskola gymnasiet gymnasium gynnar gälla gällande gällde gäller gäng gänget gärna gärning
gärningen gäst gästar gäster gästerna gävle gå gång gången gånger gångs går gård gårdagens gården gåtor gått
gåva gömma gömmer gör göra göran göras görs götaland göteborg göteborgarna göteborgs gött ha hacka hackar
haddock hade haft hage hagel haha hahah hahaha hajen hall halland hallen halloumi halloween hallå halmgubbe
halmstad halo hals halsbandet halsen halsfluss halt haltande haltar halv halva halvan halvt halvtimme halvvägs
halvår hamburgare hammarby hammond hamn hamna hamnade hamnar hamnat hamnen han hanarna hand handboll handel
handeln handelshögskolan handen handens handla handlade handlar handlare handlat handleden handling handlingar
handlingen hands handsken handslag hann hanna hannah hans hansson hantera hanterar hanteras hantering
happiness happy har harbor hard harrington harris harrison harry hasse hastighet hat hata hatade hatar hatet
hatt hatten hav have havet hawaii hbtq hd he hear heder hedrar hehe hej heja hejdå hejsan hel hela helen
helena helg helgen helgens helger helgerna helhet heliga helikopter hell heller hellgren hello hellre
helsingborg helsingborgs helsingfors helst helt heltid helvete helvetes helvetet hem hembränt hemifrån hemland
hemlig hemliga hemlighet hemligt hemlösa hemma hemmagjord hemmagjorda hemmamatcherna hemmaplan hemmen hemmet
hemse hemsida hemsidan hemsk hemska hemskt hen henke henne hennes henrik henry her here heroin herr herrar
herrarna herre herregud herren herrlaget het heta hetaste heter hets hett hettan hette hey hf high hihi hill
hilton himalaya himla himlen himmel hinder hindra hindrar hinna hinner his hissen historia historien historier
historik historiken historisk historiska historiskt hit hitler hitta hittad hittade hittades hittar hittas
hittat hittills hiv hjälm hjälp hjälpa hjälpen hjälper hjälps hjälpsam hjälpsamma hjälpt hjälpte hjältar
hjälte hjärna hjärnan hjärta hjärtan hjärtans hjärtat hjärtstillestånd hjärtsvikt hk hm hmm ho hobby hockey
hole holland hollow hollywood holms holstein home homo homofobi homosexuell homosexuella hon honom honung hook
hope hopp hoppa hoppade hoppades hoppar hoppas hoppat hoppats hoppet hopplöst hora horn horor hos hosta hot
hota hotad hotade hotar hotel hotell hotellet hotet house hov hovet how howard hp hr http https hud huddinge
huden hudfärg hugger hugo huliganer human humor humoristiskt humör hund hundar hundarna hunden hundra
hundralappar hundratals hungrig hunnit hur hurra hursomhelst huruvida hus husdjur husen huset hushåll husrum
hustru husvagnen hut huv huvud huvudet huvudgatan huvudrollerna huvudsak huvudsakliga huvudsakligen huvudstad
huvudstaden huvudvärk hy hybris hyfs hyfsat hylla hyllan hyllar hyr hyra hyran hyrbil hyresrätt hyresvärden
häcken häftig häftigt hälften häll hälla hälsa hälsade hälsar hälsningar hälsoproblem hälsovård hämnd hämta
hämtade hämtar hämtat hända hände händelse händelsen händelser händelserna händer händerna häng hänga hängde
hänger hängning hängt hänsyn hänt hänvisa hänvisar hänvisning häpna här härifrån härlig härliga härligt härmed
härnösand häromdagen häromkring härskare härstammar häst hästar hästarna hästen hävda hävdade hävdar häver
häxor håbo håkan hål hålet håll hålla hållas hållbar hållbarhet hållbart håller hållet hållit hållning hålls
hånade hår hård hårda hårdare håret hårt håva hög höga höger högerkanten högern högra högre högskola högskolan
högst högsta högstadieskola högstadiet högt höja höjd höjdare höjden höjdes höjer höjningar höjs höll hölls
hör höra hörda hörde hörlurar hörn hörnet hörni hörrni hörru hörs hörselskydd hört höst höstas hösten ia iaf
iallafall iallfall ian ibland ic ica ice icke id ida idag ide ideal idealiskt ideellt iden identifiera
identitet ideologi idiot idioten idioter idioti idiotin idol idrott idé idéer idén if ifall ifatt ifk ifred
ifrågasätta ifrågasätter ifrån igen igenom ignorera igång igår ihjäl ihop ihåg ii iii ik ikapp ikea iklädda
ikoner ikväll illa illamående illegala ilska ilskan im imorgon imorse imponerad imponerande importerar
improviserade in inatt inbjudan inbjuden inblandad inblandade inbokade inbrott inc indelade index indians
indien indirekt indiska individ individen individer individuella individuellt industri industriell
industriföretag industrin indy inflytande info information informationen informera infrastruktur infödd inför
införa infördes inga inge ingela ingen ingenjör ingenjörer ingenstans ingenting inget ingetdera ingick
ingredienser ingrid ingå ingående ingång ingår inhemska inhyrd inifrån initiativ inkl inkluderar inkluderas
inklusive inkomst inkomster inkorrekt inköp inlagd inlagda inledde inleddes inleder inleds inletts inlägg
inlägget innan innanför inne innebar innebär innebära innefattar innehav innehåll innehålla innehållande
innehåller innehållet innehöll innersta innovation inom inomhus inre inrikes inriktning inrättat insamlingar
insats insatser insatt inse insekter inser insett insidan insikt insinuera inskriven inslag insnöad inspelning
inspelningen inspiration inspirationskälla inspirerad inspirerande instagram installera institutet
institutioner instruktioner instrument inställd inställning instämma instämmer insåg int intakta inte
integration integrationspolitik integritet intelligens intelligensen intelligent interagera interaktion intern
interna international internationell internationella internationellt internet internt interpellation
intervallet intervju intervjuer intervjun intet intill into intressant intressanta intresse intressen
intresserad intresserade intresserar intresset intryck inträde inträffade inträffar intäkter inuti invandrare
invandring invandringen inverkan investera investerar investering investeringar investeringarna invänder
invånare invånarna iofs iom ip ipad iphone iphones iq irak iran iranska irl irland ironi ironiskt irriterad
irriterande is isabella isberget isen isf ishockey ishockeyspelare isis islam islamiska islamister island iso
isolera israel istället isär isåfall it italien italiensk italienska itu iv ivan iväg ja jaa jack jacka
jackson jacob jacobsen jacuzzi jag jaga jagar jaha jaja jakob jakt jakten jamen james jan jane janne jansson
januari japan japansk japanska japp jasmin jason jasså jaså javisst jay jazz jean jeans jenni jennifer jenny
jens jepp jerry jersey jesper jessica jesus jewel jim jimmie jimmy jisses jmf jo joakim joan jobb jobba
jobbade jobbar jobbat jobben jobbet jobbig jobbiga jobbigt jobbskatteavdrag jobbskatteavdraget jodå joe joel
jogga johan johann johanna johannes johansson john johnny johnson joint jokerit jolie jon jonas jonathan jones
jonsson jord jordan jordbruk jorden jordens jordgubb joseph joshua journal journalen journalist journalisten
journalister journalistik ju jublade judar jude juden judisk judiska juice jul julafton julen juli julia
julien juliette julklapp jungfrun juni junior juniorer juridik juridisk juridiska jurist jurister juryn just
justin jägare jäkla jäklar jäkligt jämför jämföra jämförelse jämfört jämlikhet jämn jämna jämnt jämställdhet
jämt jämte jämtland järn järnväg järnvägen jätte jättebra jättefin jätteglad jätteintressant jättekonstigt
jättekul jättemycket jättemysigt jävel jävla jävlar jävligt jönköping jönköpings jönsson jörgen jösses ka
kaffe kaffet kaka kakan kakor kalifornien kaliningrad kall kalla kallad kallade kallades kallar kallas kallat
kalle kallt kalmar kalmarsund kamera kameran kameror kamp kampanj kampanjen kampen kamrat kamrater kan kanada
kanal kanalen kanaler kandidat kandidater kanin kanon kanske kant kanten kaos kap kapacitet kapade kapare
kapital kapitalismens kapitel kappa kapten karaktär karaktären karaktärer kardashian karin karl karlberg
karlskoga karlskrona karlsson karlstad karneval karolinska karriär karriären karta kartan kartor karusell kass
kassa kassaflöde kassan kasta kastade kastar kastas kastat katarina katastrof kategori kategorier kategorin
katherine katolska katrina katt katten katter katy kay kazakstan kd kebab kedja keeper kejsaren kelly kemi
kemiska ken kennedy kennel kenneth kent kenya kepsar kerstin kevin keys kg kids kif kika killar killarna kille
killen killens kilo kilometer kim kina kinder kinesisk kinesiska king kings kirsten kiruna kisel kiss kissa
kista kit kjell kl klaga klagar klagomål klant klappar klar klara klarade klarar klarat klargjort klart klass
klassas klassen klasser klassiker klassisk klassiska klassiskt klasskamp klassrummet klev klick klicka klickar
klimakteriet klimat klimatet klipp klippa klipper klippet klippt klippte klistrad kliva kliver klocka klockan
klockor klok kloka klokt klubb klubbar klubben klubbens klurigt klyftan klyschor klä klädd kläder kläderna
klämma klänning klär klättra km kmr knapp knappa knappast knappen knappt knapra knark knep kniv knivar kniven
know knuffade knulla knullar knutit knyta knä knäckebröd knäckte knäna knäpp knäpptyst ko kock kod koden koka
kokain kokar kokat kokos koks kol koll kolla kollade kollar kollat kollega kollegor kollektiv kollektivavtal
kollektivt kollektivtrafik kollektivtrafiken kom kombination komiker komma kommande kommendör kommentar
kommentaren kommentarer kommentarerna kommentarsfälten kommentera kommenterar kommer kommissionen kommit
kommun kommunal kommunala kommunalskatten kommunalt kommunen kommunens kommuner kommunerna kommunfullmäktige
kommunicera kommunikation kommunism kommunist kommunister kommunistiska kommuns kompakt kompetens kompis
kompisar komplett komplex komplicerat komposition kompositörer kon koncentrera koncept konceptet kondition
konferens konflikt konflikten konflikter konflikterna konfrontation konfrontera konfronterar kong kongress
konkret konkreta konkurrens konkurs konsekvens konsekvenser konsekvenserna konsekvent konsert konserten
konserter konservativa konserver konspirationsteorier konst konstant konstatera konstaterar konsten konstgjort
konstig konstiga konstigt konstnär konstnären konstnärer konstprojekt konstruktion konsumerar konsumtion
kontakt kontakta kontaktar kontakten kontakter kontant kontanter konto konton kontor kontoret kontorstid
kontot kontrakt kontraktet kontroll kontrollen kontroller kontrollera kontrollerar konung konventet
konversation konvojen koordinera kopia kopiera kopierade kopp koppar koppla kopplad kopplade kopplar kopplas
kopplat koppling kopplingar kopplingen kor koranen korea korgen koriander korkad korkade korkat korrekt
korrekta korrespondens korruption kors korset kort korta kortare kortaste korten kortet korv kost kosta
kostade kostar kostat kostnad kostnaden kostnader kostnaderna kostym kr krabba kraft kraften krafter
kraftfulla kraftig kraftiga kraftigt krakow kram krama kramar kranvatten krasch krav kraven kravet kreatur
kreditkort kretsar krig krigare kriget kriminalitet kriminell kriminella kring kringliggande kris krisen
krissituation kristen kristendomen kristersson kristian kristianstad kristina kristna kristne kristus kritan
kriterier kritik kritiken kritiker kritisera kritiserad kritiserade kritiserar kritisk kritiska kritiskt
kroatien krog krogen krona kronan kronor kropp kroppar kroppen krossa krossade kryddan krypa kryper kryssar
krysset kräfta kräkts kränkande kränkt kränkta kräva krävde krävdes kräver krävs kråka krönika kth kuba kuddar
kuddarna kuk kuken kul kultur kulturarv kulturella kulturen kulturer kulturhistoriska kund kunde kunden kunder
kunderna kundservice kung kungen kungens kungliga kungs kungsbacka kungsholmen kunna kunnat kunskap kunskapen
kunskaper kupé kurdisk kurs kursen kurser kurt kusin kusk kusten kvadratmeter kval kvalet kvalitet kvaliteten
kvalité kvar kvarstår kvart kvarter kvarteret kvinna kvinnan kvinnans kvinnlig kvinnliga kvinnor kvinnorna
kvinnors kvitton kväll kvällar kvällarna kvällen kvällens kvällspressen kvällstid kväva kyckling kyla kylan
kylen kylig kyliga kyrka kyrkan kyrkans kyrkogården kyrkor käft käften käka käkar källa källan källare
källaren källor källorna kämpa kämpade kämpar kämpat känd kända kände kändes kändis kändisar känn känna kännas
känner kännetecknar känns känsla känslan känslig känsliga känslomässiga känslor känslorna känt kär kära kärlek
kärleken kärleksliv kärnan kärnkraft kåt kö kök köket kön könsfördelningen könskvotering könsstympning köp
köpa köpare köpenhamn köper köpet köpt köpte kör köra körd körde körkort körs körsbär kört kött köttet köttets
la laboratorier labs labyrint lackade ladda laddade laddar laddat laddningar lade lades lady lag laga lagar
lagarna lagda lagen lager laget lagligt lago lagom lagomt lagrad lagren lagstiftning lagstiftningen lagt lagts
lajv lake laktosfri lampan land landa landade landar landat landet landets landning landsbygden landshövding
landskap landskapet landskrona landslaget landsting landstinget landsväg lane lanserats lapp lappen laptop
larm lars larsson larv las lasse last lastar lastbil lat lata latent latin latinska laura laurel lax laxar
lchf le league led leda ledamot ledamoten ledamöter ledande ledare ledaren ledarskap ledarskribenter ledde
leder ledig lediga ledigt ledning ledningen ledsen ledsna lee leeds leende leg legacy legalt legat legend leif
lejon lek leka leken leker lekparken leksaker lekte lektion lektionen lektioner lem len lena lenin lennart leo
leon leonard ler less leta letade letar letat lett lettland lev leva levande levde leve lever leverans
leverantör leverera levererar levi levt lewis lexbase li lia liberal liberala liberaler liberalerna
liberalismen liberalt libyens licens licensierade lida lidande lider lidingö life liften liga ligan ligg ligga
liggandes ligger light lik lika likadan likadana likadant likaså like likhet likheter likna liknande liknar
liksom likt likväl lila lill lilla lillasyster lille lillebror lina linan lincoln linda lindberg linde
lindgren lindman lindsey lindström line linje linjen linjer linjerna linjärt linköping linköpings linnér
linserna linus lirade lisa lista listan listar listor lita litar lite liten liter litet litteratur little liv
live liverpool livet livets livrädd livs livskraft livskvalité livslång livsstil livstid lizzie ljud ljudet
ljuga ljuger ljugit ljungby ljus ljusa ljusare ljuset ljust ljusår ljög lloyd lo lobbyister locka lockande
lockar locket lodrätt log logga logik logiskt lojala lokal lokala lokaler lokalt loke lol london lone long
lopp loppet lord los loss lost lotta lottade lotte louis louise lov lova lovade lovande lovar lovat love
lovisa lowe lt lucas lucia lucifer luckorna luddiga luft luften lugn lugna lugnande lugnar lugnare lugnt luka
lukta luktar lukten lulea luleå lulu lumen lunch lunchen lund lundberg lundby lunds lundsberg lungt lura lurad
lurade lurar luren lust lustig lustigt luta lutar ly lycka lyckad lyckades lyckan lyckas lyckat lyckats
lycklig lyckliga lyckligt lyder lyft lyfta lyftas lyfte lyfter lyktan lynn lysande lyser lyssna lyssnade
lyssnar lyssnat lyx läckan läcker läckte läge lägen lägenhet lägenheten lägenheter lägenheterna läger läget
lägg lägga läggas lägger läggs lägre lägst lägsta läkare läkaren läkemedel lämna lämnade lämnades lämnar
lämnas lämnat lämplig lämpligt län länder länderna länet längd längden länge längesen längre längs längst
längsta längtan längtar länk länka länkar länken läns länsstyrelsen läppar läpparna lär lära lärande lärare
läraren lärarens lärarna lärde lärt läs läsa läsare läser läses läsk läskigt läsning läst läste lät lätt lätta
lättare lättaste lättillgänglig läxa läxor låda lådan lådor låg låga lågkonjunkturen lågt lån låna lånade
lånar lång långa långdistans långe långpass långsam långsamt långsiktigt långt lånord låren låret lås låsa
låsas låser låst låt låta låtar låtarna låten låter låtit låtsas löfgren löfte löften löfven lögn lögner
löjligt lök lön lönar lönen löner löpande löper löpning lördag lördagen lördags lös lösa lösenord löser
lösning lösningar lösningen löst löste lööf ma mac macka madison madrid mae magasin magdalena mage magen mager
magi magisk magiska magiskt magknip magkänsla magnesium magnus maguire mail maila maj maja major majoritet
majoriteten make maken makt makten makthavare malaysia male mali malin malmo malmqvist malmö malta mamma
mamman mammas mammor mammut man manager manchester mandat manet mania manlig manliga mannen mannens mans
mansrollen mantel manual manuella manus manövrera marcus mardröm marginell maria marianne marie marina mario
marion marius mark marken markera marknad marknaden marknadsföring markus marocko mars martial martin martyr
marxistiska mary mask maskera maskin maskinen maskiner massa massage massiv massor massvis maste master mat
mata match matchar matchen matcher matcherna matematik maten material materialet matias matilda mats matsson
matt mattan matte matteprov mattias maurice max maxi may mc mcdonalds me med medalj medan medans medarbetare
medborgare medborgarna medborgarskap meddela meddelade meddelande meddelanden meddelandet meddelar medel
medelhavet medelklass medelstora medeltida medeltiden medelålders medfödd medför medge media medicin mediciner
medicinsk medicinska medier medierna medlem medlemmar medlemmarna medlemskap medlemskapet medley medverka
medverkar medveten medvetet medvetna megapol meh mej mejl mejlar melinda mellan mellanhänder mellanrum
mellansverige mellanöstern melodifestivalen member men mena menade menar menas menat mening meningar meningen
meningslöst meningsmotståndare mens mental mentala mentalt menyn mer mera mercedes meriter merparten messa
mest mesta mestadels metal metall metaller meteor meter meters metod metoden metoder metro mets mexico mexiko
mfl mi mia miami mic michael micke mickey microsoft middag middagen midnatt midsommar mig might migranter
migration migrationsverket mikael mike mikro mikrovågsugn mil milan miles militär militära militären militärer
miljard miljarder miljardär miljon miljoner miljonerna miljontals miljö miljöer miljön miljöpartiet
miljöpolitik miljövänlig miljövänliga mill millar miller min mina mind mindre mingla mini minister minnas
minne minnen minnesvärda minnesvärt minnet minns minoritet minsann minska minskad minskade minskar minskat
minst minsta minus minut minuten minuter minuters miss missa missade missar missas missat missbruk
missförstånd misshandel misslyckades misslyckande misslyckas misslyckats missnöjd misstag misstagen misstänker
misstänkt misstänkta misstänkte miste mitt mitten mittfält mix mixen mj mjuk mjuka mjukglass mjöl mjölby mjölk
mkt mm mmm mmmm mobil mobilen mobiler mobiltelefon mod mode model modell modellen modeller moder moderat
moderaten moderaterna moderkort modern moderna modernt modig mogen molly moln moment moms mona monica monster
montage montera monty moped mor mora moral mord mordet more morfar morgan morgon morgonen morgonpasset
morgonpromenad mormor moroten morris morsa morsan morse morten mosaik moskva moster mot motala mothugg motion
motiv motivation motivera motor motorn motsats motsatsen motsatt motsatta motstånd motståndare motståndet
motståndsrörelsen motsvarande motsvarar motsvarighet mottagande mottagare motverka motverkar mp mr ms msb
mumbai mun munnar munnen muren museet museum music musik musikalisk musiken musiker muskler muslim muslimer
muslimsk muslimska muta mutor mv mvh my mycket myers myndighet myndigheten myndigheter myndigheterna mynt mys
mysa mysig mysiga mysigt myt myten mäktig mäktigaste män mängd mängden mängder männen människa människan
människans människor människorna människors människosmuggling mäns mänsklig mänskliga mänskligheten mänskligt
märka märkbar märke märken märker märklig märkliga märkligt märks märkt märkte mästare mäta mäter mätt mättar
må mådde måfå mål måla målade målar målat målen målet målning målningar måltid mån månad månaden månader
månaderna månaders måndag måndagen månen många mångfald mår måste mått måtten möbler möblerna möjlig möjliga
möjligen möjlighet möjligheten möjligheter möjligheterna möjligt möjligtvis mönster mönsterås mörda mördad
mördade mördades mördar mördare mörk mörka mörkare mörkbrun mörker mörkret mörkt mössa möta mötande mötas möte
möten möter mötet möts mött mötte möttes na nacka nackdelar nackdelen nacke nacken nagot naiv naiva najs naken
nakna nam name namn namnen namnet nanne narkotika nasa nation national nationalitet nationalsång nationell
nationella nationellt nationen nationer nato natt natten natti natur naturen naturlig naturliga naturligt
naturligtvis nazism nazist nazister nazisterna ne ned nedan nedanför nederländerna nedgång nedre nedslående
nedåt neeej negativ negativa negativt negro nej nekade nekades nekat nektar nelson ner nere nervös neråt
netflix netto never new newcastle newman news ngt nhl ni nice nicht nick niclas nielsen night nikita niklas
nikolaj nikotin nils nilsson nina ninas ning nio nior nit nita niva nivå nivåer nivån nja njut njuta njuter
njutning no nog noga noggrann nok noll nolla nollningen nominerades non nora nord norden nordic nordisk
nordiska nordkorea nordnet norge norges norling normal normala normalt norman normer norr norra norrbotten
norrköping norrland norrtälje norrut norröver norsk norska north norwegian not notera noterades notes november
novgorod now nr nu nuförtiden nuläget numera numerärt nummer numret nutiden nuvarande ny nya nyanlända nyare
nybörjare nyckel nyckeln nye nyfiken nyfikenhet nyfödd nyhet nyheten nyheter nyheterna nyinflyttade nykomling
nykomlingen nykter nyköping nylander nyligen nyss nysta nystartade nytt nytta nyttig nyttigt nyttja nyår nä
nämen nämligen nämna nämnas nämnda nämnde nämner nämns nämnt när nära närapå närhet närheten näringsliv
näringslivet närliggande närma närmar närmare närmast närmaste närmre närmsta närvarande närvaro näsa näsan
nässjö näst nästa nästan nät nätet näthinnan nätter nätterna nätverk nå nåd nådd nådde någon någons någonsin
någonstans någonting någorlunda något några nåja nån nånsin nånstans nånting når nåt nått nåväl nöd nödvändig
nödvändiga nödvändigt nödvändigtvis nöja nöjd nöjda nöje nöjer nötter oacceptabelt oavsett obama obehagligt
oberoende obildad objekt objektiv obligatorisk obligatoriskt obs observation observatoriet observera och också
odds oddsen odessa odla odlad oerhört of ofantligt ofelia off offentlig offentliga offentliggör offentligt
offer officer officiell officiella officiellt offra offrar offren offret ofredade ofta oftare oftast
oförståeligt og ogillar ogärna oh ohälsa ointressant ointresse oj ok okej oklara oklart oktober okunskap okänd
okända okänt ola olagligt olav old olidligt olika olin oliver olivia olja olle olof olsson olycka olyckan
olyckor olyckshändelse om omaha omar ombord ombyggnad omdöme omedelbart omelett omen omfattande omfattar
omfattas omfattning omgivning omgivningen omgående omgång omgångar omgången omhändertagande omkom omkring
omnejd område områden områdena området omsorg omstart omställningen omständigheter omständigheterna omsättning
omvandlar omvänd omvärlden omöjlig omöjliga omöjligt on onaturliga ond onda ondska one onekligen online only
onsdag ont onödan onödig onödiga onödigt op open operation operationen opinion opinionsundersökningar
opposition oppositionen ops optimist opålitlig or oralt orange ord orden ordentlig ordentligt order ordet
ordförande ordinarie ordna ordnar ordnas ordnat ordning ordningen ordningsvakter ords organ organisation
organisationen organisationens organisationer organisera organiserade orientalisk original originalet orimligt
orka orkade orkaner orkar orlando oro oroa oroade oroar orolig oroliga orsak orsaka orsakade orsakar orsakat
orsaken orsaker ort orten orter orättvist os osammanhängande osborne oscar oskar oskarshamn oskarsson oskyldig
oskyldiga oslo oss ost osv osynligt osäker osäkert osäkra othello otrevlig otrogen otrolig otroliga otroligt
ottan otto otur otydlig out ovan ovana ovanför ovanlig ovanliga ovanligt ovanpå ovanstående ove over overkligt
oväntat ovärderliga ovärt oxå oändligt oärlig pa pack packa packade packat paddla paddor paddy paket paketet
palestina pallar palm palmas palme pang panik pannan pannkakor pant pappa pappan pappas papper pappers pappret
par parallellt parasiten paret parfym paris park parken parker parkera parkering parkerna parlamentet part
parter parti partier partierna partiet partiets partiledare partille partner partners party pass passa passade
passagerare passande passar passera passerade passerar passerat passet passion passionerad passiv passivt
pasta patetisk patetiskt patient patienten patienter patrick patrik patruller patty paul paus pausar paypal pc
pdf peace pearl pedagoger peka pekar peking pelle pengar pengarna penis penna pensel pension pensionerade
pensionärer people peppad peppar per perfekt perfekta period perioden perioder perioderna permanent perry pers
person personal personalen personen personer personerna personlig personliga personligen personlighet
personligt personnummer perspektiv persson pest pesto petar peter petite petter pettersson pga phi philip
piano pierre pigg piggare piller pingviner pinsamt pip piss pissa pistol piteå pixlar pizza pjäs pk placera
placerade placerar placeras placering plan planekonomi planen planer planera planerad planerade planerar
planerat planering planeringen planerna planet planeten planeter plank planterar plast platinum plats platsen
platser platserna platt platta plattan plattform plattor play please plikt pling plocka plockade plockar
plockat plugg plugga pluggande pluggar pluggat plus plåga plågsam plågsamma plånbok plånboken plötsligt pm
podcast poesi poet point pojk pojkar pojkarna pojke pojken pojkvän pol polar polare polarn polen policy polio
polis polisen polisens poliser poliserna polishuset politik politiken politiker politikerna politisk politiska
politiskt polka polska pommes pontus pool poolen pop popcorn populär populära populäraste populärt porr port
porträtt portugal position positioner positiv positiva positivt post posta postade posten poster potatis
potatismos potential potentiella potter poul power powerplay poäng poängen poängterade pp pr prag praktik
praktiken praktisk praktiska praktiskt prat prata pratade pratar pratas pratat praxis precis predators premier
premiär premiären prenumeranter prenumeration present presentation presenter presentera presenterade
presenterades presenterar presenteras presenterat president presidenten presidentvalet presley press pressa
pressen pressfrihet prestation prestationer prestera prick pride priest primärvård princip principen principer
principerna prins prinsen prinsessan prioritera prioriterar prioritet pris priser priserna priset prissättning
prissättningen prisvärt pritchard privat privata private privatliv privatpersoner pro problem problemen
problemet proceduren procent process processen producent producenter producera producerad producerar
produceras producerat produkt produkten produkter produktion produktionen professionell professionella
professor proffs profil program programledare programmerad programmering programmet projekt projektet
projektorn projicerar promenad promenaden propaganda protein protest protester prototyp prov prova provade
provar provat provet pryda prylar prägla präst präster pröva ps psykisk psykiska psykiskt psykolog psykologi
public publicera publicerad publicerade publicerades publicerar publiceras publicerat publik publikation
publiken publikt puckar pul punkt punkten punkter puss pussel putin putsa pyramiden pysen pä päron på påbörja
pågick pågående pågår pågått pålar pålitlig pålitliga påläst påminna påminnelse påminner påpeka påpekar påsar
påse påsen påsk påstod påstå påstående påståenden påstår påven påverka påverkade påverkan påverkar påverkas
påverkat påväg queen qui quick quo rabatt race rad raden rader radera radio radion radions rage ragg rain rak
raka rakt ralph ramberg ramen ramlar ramlösa random ranking rapp rapport rapporten rapporter rapportera
rapporterade rapporterar rapportering rara ras rasa rasande rasar rasism rasismen rasist rasister rasistisk
rasistiska rasistiskt raspberry ray re rea reagera reagerade reagerar reaktion reaktioner real rean rebecca
recension recept receptet records red reda redaktör redan redigerar redo ree referens referenser reflekteras
reformer regel regelbundet regeln regering regeringen regeringens regi regina region regional regionala
regionalt regionen regioner register registrera registrerades registrerat reglemente regler reglerna regn
regna regnar regnbågens regnet rei reinfeldt rejäl rejält reklam reklamen rekommendera rekommenderar
rekommenderas rekord rekrytera rekryteras rektor rektorn relaterade relaterat relation relationen relationer
relativt relevant relevanta religion religioner religiös religiösa remake remember ren rena renovera renoveras
rensa rent rep repa repliken reportage reporter reportrar repost representant representanter representera
representerade representerar res resa resan research reser reserv resonemang resor resorna resources respekt
respektera respekterar respektive respons responsen rest restaurang restaurangen restauranger reste resten
rester resterande resultat resultaten resultatet resulterade resulterar resurser retorik returer revolution
revolutionen richard rida ridande riddare riddarna rider riggat right rik rika rike rikedomar riket rikets
riksantikvarieämbetet riksdag riksdagen riksdagens riksdagsledamot riksdagsmannen riksmuseet rikt rikta riktad
riktade riktar riktig riktiga riktigt riktlinjer riktning rimlig rimliga rimligt ring ringa ringarna ringde
ringen ringer ringt rinkeby rinner rio ris risk risken risker riskera riskerar riskerna risotto rita riva
river rm rms ro road robert robin robot robotar rock rocket rocky rodret roger roland rolex rolf rolig roliga
roligare roligaste roligt roll rollen roller rom roma roman romer romson ronneby ropa ropar ror rosa rose
rosengård rosling rosor ross rot roy royal royalty rt rubrik rubriken rubriker rubrikerna rulla rullar rullat
rum rummet rumpa rumpan rumänien rumänsk run runda rundor rune runnit runt runtom rupert rutan rutiner ryan
rygg ryggar ryggen ryggsäckar rykte rykten ryktet rymden rymmer rysare rysk ryska ryssarna ryssland rysslands
ryter ryttare ryttarna räcka räcker räckte rädd rädda räddade räddar räddat räddningstjänsten rädsla rädslan
räkna räknade räknar räknas räknat räkning räkningar ränderna ränta räntan rätt rätta rättegång rättegången
rätten rättighet rättigheter rättigheterna rättvis rättvisa rättvisan rättvist rå råd råda rådande rådde råder
rådet rådgivare råka råkade råkar råkat rån råttorna röd röda rödgröna rök röka röker rökt rör röra rörande
rörde rörelse rörelsen rörelser rörlighet röst rösta röstade röstar röstas röstat rösten röster rösterna
röstning rösträtt rött rötter röv röven rövhål sa saab sachs sade saga sagan sagolik sagt sahlin saigon saint
sak saken saker sakerna saklig sakna saknade saknar saknas saknat sakta sala salam sales salig sallad salt
salter saltgurka salu sam samarbeta samarbetar samarbete samarbetet samband sambo same samhälle samhällen
samhället samhällets samhällskunskap samhällsutveckling samhällsvetenskaplig samla samlade samlar samlas
samlat samling samma samman sammanbrott sammanfattar sammanfattning sammanhang sammanhangen sammanhanget
sammanhängande sammanhållningen sammankomster sammanlagt sammanträder samsung samt samtal samtala samtalet
samtidigt samtliga samtycke samuel samverkan samvete san sancho sand sanden sandra sandström sann sanna
sannerligen sanning sanningen sannolikhet sannolikt sant santa sara sarah sas satan satans satelliten satir
satsa satsade satsar satsning satsningar satt satte sattes saudiarabien saxen say scandinavian scannar scb
scen scenen scener schack schema schemat school schweiz schyman schysst science scott scotts sd se sebastian
second sedan see seg seger segern segling segrar seinfeld sej sek sekreterare sekreteraren sektion sektor
sektorn sekund sekunder sekunders semester semesterdagar semestern semifinal seminarium semlor sen sena senare
senast senaste senator sensommaren sent separat separata separera sepsis september ser sergels serie serien
serier serietidningar seriös seriösa seriöst serve server servera serverar serveras service servrar ses sesam
seså set setet sett sex sexig sexigt sexistiskt sexualitet sexuell sexuella sexuellt shan she sheffield ship
shirt shit shl shop shoppa shorts show si sibbo sid sida sidan sidor sidorna sierra siffra siffran siffror
siffrorna sig sightseeing signal signaler sikt sikta siktar sikte siktet silence silver simma simon sin sina
singapore singel singlar sinne sir sirener sis sissy sist sista siste sistnämnda sistone sitt sitta sittande
sitter situation situationen situationer sj sju sjuk sjuka sjukdom sjukdomar sjukdomen sjukförsäkringen
sjukhus sjukhuset sjukpenning sjukskriven sjuksköterska sjuksköterskor sjukt sjukvård sjukvården sjunde sjunga
sjunger sjunka sjunker sjutton sjysst själ själen själv själva självfallet självförsörjande självförtroende
självklara självklarhet självklarheter självklart självkontroll självmord självmordstankar självständigt
självt sjätte sjö sjöar sjökapten sjön sjöng sjönk sjöstedt sk ska skada skadad skadade skadan skadar skadas
skadat skadestånd skadeståndet skadlig skadliga skador skaffa skaffade skaffar skaffat skaft skaka skakar
skakig skal skala skalbagge skall skallar skallen skam skandal skandinavien skapa skapad skapade skapades
skapandet skapar skapas skapat skapligt skara skarpare skarpt skatt skatteflykt skattehöjningar skatten
skattepengar skatter skattesystemet skatteverket ske skedde skeenden skellefteå skepp skeppa skeppas skeptisk
sker sket sketch skett skick skicka skickade skickades skickar skickas skickat skickligt skidor skilda skilja
skiljer skillnad skillnaden skillnader skimrande skiner skinka skippa skit skita skitbra skiten skiter
skitsnack skitstövel skiva skivan skivor skjorta skjut skjuta skjuten skjuter skjutit skjutningen skjuts sko
skog skogar skogen skogs skoj skoja skojar skola skolan skolans skolbibliotek skolmat skolor skolorna
skolsystemet skolverket skona skor skorna skott skottland skratt skratta skrattade skrattar skrek skrev skrevs
skrift skrik skrika skriker skriv skriva skrivas skriven skriver skrivet skrivit skrivna skrivs skrot skryta
skräck skräckexempel skräckfilmer skräckinjagande skrämma skrämmande skrämmer skräp skugga skuggan skuggor
skuld skulden skulder skuldkänslor skuldsättning skull skulle skum skumt sky skydd skydda skyddade skyddar
skyldig skyldiga skyldighet skyldigheter skylla skyller skylt skyltar skylten skymmer skynda skägg skäl skälet
skämdes skämmas skäms skämt skämta skämtar skänka skänker skär skära skärm skärmen skärp skärpa skådespelare
skål skåne skånska skåp skåpet sköld skölja skön sköna skönhet skönt sköt sköta sköter sköts skötseln skötte
skövde sl slag slagen slaget slagfält slagit slags slagsmål slaktare slakten slant slanten slapp slappna
slavar slicka slip slippa slipper slit slita sliter sll slocknar slog slogs slott slottet slump slussen slut
sluta slutade slutar slutat slutet slutliga slutligen slutsats slutsatsen slutsatser slutspel slutspelet
slutstationen sluttande slutändan släcka släkt släkten släkting släktingar släng slänga slängde slänger slängs
släpar släpp släppa släppas släpper släpps släppt släppte släpptes slå slår slås slåss slöja slösa slöseri sm
smak smaka smakade smakar smaken smaksak smaksatt smal smala smalare smart smarta smartare smartast smhi
smider smidigt smink sminkar smita smith smr sms smula smuts smutsig smutsiga smycken smyger smäll smällen
smäller smälta smälter smärta smärtan smärtar små småland småningom smått smör smörja snabb snabba snabbare
snabbaste snabbis snabbt snack snacka snackade snackar snarare snarast snarkar snart snett snitt sno snodde
snor snorig sns snubbe snubben snurrar snus snygg snygga snyggare snyggt snäll snälla snällt snål snö snöfall
snön snövit so soc soccer social sociala socialdemokrater socialdemokraterna socialdemokratins
socialdemokratiska socialen socialism socialt socken socker soda soffa soffan sofia sofistikerad soft sog soja
sol soldat soldaten soldater soldaterna soldier solen solidaritet soliga sollefteå sollentuna solna solo som
somalia somliga sommar sommaren sommartid somna somnade somnar somras son sonen song sonika sons sony soo sopa
soppa sorg sorgligt sorry sort sortens sorters sorts sossarna sotji south sov sova sovande sover sovit sovrum
sovrummet sox spa space spana spanien spanska spara sparade sparande sparar sparat sparka sparkar sparken
special speciell speciella speciellt specifik specifika specifikt spegeln speglar spektrumet spel spela
spelade spelades spelande spelandet spelar spelare spelaren spelarna spelas spelat spelen spelet spelningar
speltid spelutvecklare spendera spenderade spenderar spenderat spets spetsen spikar spiller splittrade
splittringen spola spolade spontant sport sporten sporter spotify sprang spratt spred spreds sprida sprider
spridning sprids spring springa springer springs sprit sprungit spruta sprutor sprängmedel språk språket spy
spyr spänn spännande spänning spår spåra spåras spåren spåret sr ss ssu st stabil stabilisera stabiliseras
stabilt stack stackare stackars stad staden stadens stadga stadier stadigt stadium stadsteatern staffan stake
stal stalin stalingrad stallet stan standard stanley stanna stannade stannar stannat stans stapeln staplar
star stark starka starkare starkaste starkt start starta startade startades startar startat starten startsidan
stat state staten statens stater staterna station stationen stationer statistik statistiken statlig statliga
statligt statsbudget statskupp statsminister statsministern status statyn stava stavas stefan steg steget
stekt sten stenar stenberg stenen stenhårt stenåldern step stephen stern steve stf sthlm stick sticka sticker
stiftar stiftelsen stig stiga stiger stil stilen stiliga still stilla stim stina stinkande stipendiet stirra
stirrar stjäl stjäla stjärna stjärnan stjärnor stjärnorna stockholm stockholms stockholmska stod stol stolar
stolen stolt stolta stolthet stone stop stopp stoppa stoppade stoppar stoppas stoppat stor stora
storbritannien stordåd store storebror storlek storleken storm stormen storslagen stort storuman story storyn
straff straffa straffar straffas straffet straffrabatt strand stranden strategi strategin strax stream street
streets stress stressad stressar strid striden strider stridit stridsflygplan strindberg strippklubb strukit
struktur strukturer strulade strumpan strumpbyxor strumpor strunta struntar stryk sträck sträcka sträckan
sträcker sträckning stränder strålande strålar strålning ström strömmen strömningar student studenten
studenter studenterna studentkår studera studerade studerande studerar studerat studie studielån studien
studier studierna studio studion studios stuga stugan stulen stund stunden stunder stunds stuvade styck stycke
stycken stycket styr styra styrde styre styrelse styrelsen styrka styrkan styrkor styrs städa städar städat
städer städerna ställ ställa ställas ställde ställe ställen ställer stället ställning ställningstagande ställs
ställt stämde stämma stämmer stämning stämningen ständiga ständigt stäng stänga stängd stängda stängde stänger
stängs stängt stärka stärker stäv stävja stå stående stål stånd står stått stöd stöder stödet stödja stödjer
stöld stölden stöna stör störa störande störd större störst största störtade stöta stöter stött stötta stöttar
subtila subway succé suck sug suga sugen suger summa summan sun sund sundsvall sunt super superettan superman
support sur sura surt sushi sutherland suttit sv svag svaga svaghet svagt svamp svans svar svara svarade
svarar svarat svaren svaret svart svarta svartmåla svd svea svek sven svensk svenska svenskar svenskarna
svensken svenskt svensktoppen svensson sverige sverigedemokraterna sverigedemokraternas sveriges svettas
svettis svika sviker svimmade svin svingar sviten svor svordomar svt svälja sväng svänger svär svärd svår
svåra svårare svåraste svårigheter svårt sweden swedish sweet swish sy syd sydafrika sydamerika sydkorea
sydöstra syftade syftar syfte syftet sylvester symbol symboler symbolisk symboliska sympatisk symptom syn
synas synd synden synen synes synnerhet synnerligen synonymt synpunkter syns syre syrien syrligt syrran
syrrans syskon sysselsättning sysslar sysslor system systematiskt systembolaget systemet syster systrar säck
säg säga sägas säger sägs säjer säker säkerhet säkerheten säkerligen säkerställa säkert säkra säkrar säkrare
säkrat sälj sälja säljare säljas säljer säljs sällan sällskap sällskapet sällskapsspel sällsynt sämre sämst
sämsta sända sänder sändning sänds säng sängen sängkläder sänk sänka sänker sänkt särbehandling särskild
särskilda särskilt särö säsong säsongen säsonger sätt sätta sättas sätter sättet sätts så sådan sådana sådant
sådär såg sågs såhär såklart sålda sålde såldes således sålt sån såna sång sången sånger sånna sånt sånär
såpass sår sås såsom såvida såväl såå sååå söder södermalm södermanlands södertälje söderut södra sök söka
sökande söker sökningen sökt sökte sömn sömnen söndag söndagar söndagen sönder söner söt söta sött ta tabell
tabellen tac tack tacka tackade tackar tacksam tacksamhet tacksamma tacos tafsande tag tagen taget taggad
taggar tagit tagits tagna tak take taket takt taktik tal tala talade talang talangen talar talas talat talet
talets talister tall tallinn talman tals tandborsten tanden tandläkare tandläkaren tang tankar tankarna tanke
tanken tant tapeterna tappa tappade tappar tappat tar tara tas tatuering tavlan tavlorna taxi taylor te team
teamet teater teatern tecken tecknade ted teknik tekniken tekniker teknisk tekniska tekniskt teknologi tele
telefon telefonen telefoner telefonnummer telefonsamtal telegraph telia tema teman temat temperatur
temperaturen tempo tendens tendensen tenderar tenn tennis teodorescu teori teorier teorin terapi term termen
termer termin terminen terra territorium terror terrordåd terrorism terrorist terrorister test testa testade
testar testat tester testet tex texas text texten texter textil textning tff thailand that the there therese
this thomas thor thorn ti tid tiden tidens tider tiderna tidig tidiga tidigare tidigt tidning tidningar
tidningarna tidningen tidpunkt tidpunkten tids tidsfråga tidsperiod tidsperioden tifo tiger tiggare tiggeri
til till tillbaka tillbaks tillbe tillbringade tillfaller tillfälle tillfällen tillfället tillfälliga
tillfälligt tillför tillförde tillgänglig tillgängliga tillgängligheten tillgängligt tillgång tillgångar
tillhör tillhöra tillhörande tillhörde tillhörighet tillit tillräcklig tillräckligt tills tillsammans
tillslaget tillslut tillstånd tillsyn tillsynes tilltagande tillträde tillvarata tillverka tillverkad
tillverkade tillverkar tillverkare tillverkas tillverkning tillväxt tillägg tillägga tillåta tillåter tillåtet
tillåts tim time times timma timmar timmarna timmars timme timmen tina tinder ting tingsrätt tingsrätten tio
tionde tips tipsa tipsen tipset tisdag tisdagens titan titel titeln titlar titlarna titt titta tittade tittar
tittare tittat tja tjata tjeckien tjej tjejen tjejer tjejerna tjena tjock tjocka tjomme tjugo tjugofem tjäna
tjänade tjänar tjänat tjänst tjänsteman tjänstemannen tjänstemän tjänsten tjänster tjänstgör tkr to toa
toalett toaletten toan tobak tobias tog togs tok tokig tokyo tolka tolkades tolkar tolkas tolkning tolkningen
tolv tom tomas tomater tomma tommy tomt tomten ton tonen tonläget tony tonåring tonåringar too top topp toppar
toppen toppklass topplag tor torde torg torget torgny torka torkel tornet torpet torr torra torraste torrt
torsby torsdag torshälla tortyr total totala totalt tour tradition traditionell traditionella traditionellt
traditioner trafik trafiken trafikerar trafikverket tragiskt trakasserier traktor traktorer trams tranbär
transport transportmedel trappa trappan trasig trasiga trassla travhäst tre trea trean tredje tredjedel
trelleborg trend trenden trettio trettiotal trevlig trevliga trevligt triangeln tricket trillade trist trivdes
trivs trivsel tro trodde troende troget troligen troligt troligtvis troll trollhättan tron tror trosor trots
trotsar trott trovärdighet true trump trupp truppen trupper tryck trycka trycker trycket tryckt tryckta
tryckte trygg trygga tryggare trygghet tryggt trä träd träden trädet trädgård trädgården träff träffa träffade
träffades träffar träffas träffat träna tränade tränar tränare tränaren tränat träning träningen träningsmatch
tråd trådar tråden tråkig tråkiga tråkigare tråkigt trångt tröja tröjan tröjor tröjorna tröskeln tröst trött
trötta tröttnar tröttnat ts tt tub tuberkulos tucker tuff tuffa tuffare tufft tugga tummarna tummen tung tunga
tungan tungt tunnelbana tunnelbanan tunnelbanestation tur turen turist turister turk turkar turkiet turkiska
turné tusan tusen tusenlapp tusentals tuttar tv tveka tvekan tveksam tveksamt tvinga tvingade tvingades
tvingande tvingar tvingas tvingats tvist tvivel tvivelaktig tvivlar tvungen tvungna tvärt tvärtom tvätt tvätta
tvättar tvättmedel två tvåa tvåan tvång twh twitter two ty tycka tycker tycks tyckt tyckte tyder tydlig
tydliga tydligare tydligen tydligt tyglar tyngre typ typen typer typisk typiska typiskt tyranni tysk tyska
tyskar tyskarna tyskland tyst tysta tystare tystnad tyvärr täby täcka täcker täckning täckt tält tämligen
tända tänder tänderna tänk tänka tänkande tänkas tänkbara tänker tänkt tänkte tänkvärt tätt tävla tävlar
tävling tävlingar tävlingen tåg tågen tåget tågresa tågstation tål tålamod tår tårar tårta té udda uddevalla
ugnen uk ukraina ulf ulla ullared ulrik ulrika ultra um umeå umgänge umgås un undan undanröja undantag under
underbar underbara underbart undergång underhåll underhållande underhållning underkläder underlag underlig
underligt underlätta underlättar undersöka undersöker undersökning undersökningar undersökningen undervisa
undervisning undervisningen undra undrade undran undrar undrat undvik undvika undviker ung unga ungar ungarna
ungdom ungdomar ungdomarna unge ungefär ungen ungern uniformer unik unika unikt union unionen united
universitet universitetet university universum up upp uppdatera uppdaterad uppdatering uppdelad uppdrag
uppdraget uppe uppehåll uppehållstillstånd uppemot uppenbara uppenbarligen uppenbart uppfattade uppfattar
uppfattas uppfattat uppfattning uppfattningar uppfattningen uppfylla uppfyller uppför uppfört uppger uppgick
uppgift uppgiften uppgifter uppgifterna uppgå uppgår upphov upphovsmannen upphör upphörde upplaga upplands
uppleva upplevde upplevelse upplevelser upplever upplevt upplopp uppmanar uppmanas uppmuntra uppmuntrar
uppmärksamhet uppmärksamma uppmärksammade uppnå upprepa upprepade upprepar uppror upproret upprätthålla
upprörd upprörda upprördhet uppsala uppsats uppskatta uppskattar uppskattas uppskattat uppskattning uppstod
uppstå uppståndelse uppståndelsen uppstår uppstått upptagen upptagna uppträda uppträder upptäcka upptäcker
upptäckt upptäckte upptäckts uppvisat uppvuxen uppvärmd uppvärmning uppväxt uppåt ur urban urk ursprung
ursprungliga ursprungligen ursäkt ursäkta ursäkter urval us usa usch usel user usla ut utan utanför
utanförskap utav utbetalning utbilda utbildad utbildade utbildning utbildningar utbildningen utbrister utbrott
utbud utbudet utbyte utdelning utdelningen ute uteslutande utesluter utfryst utför utföra utförde utförligt
utförs utfört utgav utgick utgifter utgivare utgå utgång utgångspunkt utgångspunkten utgår utgör utgöra utgörs
uthållig utifrån utkik utlandet utlovat utländsk utländska utmana utmanar utmaning utmaningar utmärkt utnyttja
utnyttjar utnämndes utom utomhus utomlands utreda utreder utredning utredningar utredningen utrikes
utrikesminister utropade utrustning utrymme utsatt utsatta utsatts utseende utsidan utsikt utsläpp utsläppen
utspelar utsträckning utställning utställningar utställningen utsätta utsätts utsågs uttagna uttala uttalande
uttalanden uttalar uttalet uttryck uttrycka uttrycken uttrycker uttrycket uttryckt utträde uttråkad uttråkade
utvalda utveckla utvecklade utvecklar utvecklare utvecklas utvecklat utvecklats utveckling utvecklingen
utvecklingsstörd utvidgar utvisa utvisas utvisning utåt utöka utöva utöver va vaccin vaccinera vacker vackert
vackra vackraste vad vadå vafan vagn vagnen vaken vakna vaknade vaknar vaknat vakter val vald valda valde
valdes valen valencia valet valfläsk valfri valfusk vals valsedlar valt valuta valvaka van vana vandalisering
vandra vaniljglass vanlig vanliga vanligare vanligast vanligaste vanligen vanligt vanligtvis vann vanor
vansinne vansinnigt vapen vapenvila vapnet var vara varandra varandras varann varannan varar varav varberg
vardag vardagen vardagsmat vardagsrummet vardera vare varelser varenda varför varg vargas variant varianten
varianter variation variera varierande varierar varifrån varit varje varken varm varma varmare varmt varna
varnar varning varningen varor varpå vars varsam varsin varsågod vart varumärke varv vasa vatten vattenfall
vattnen vattnet vaxa vaxholm vd vecka veckan veckans veckor veckorna veckors vegas vegetarisk velat vem vems
vendela ventilera vera verk verka verkade verkar verket verklig verkliga verkligen verklighet verkligheten
verklighetens verklighetsförankring verkligt verksamhet verksamheten verksamheter verksamt verkstad verktyg
veronica vers version versionen versioner vet veta vetat vetenskap vetenskapen vetenskaplig vetenskapliga
vetenskapligt veterligen vetlanda vettig vettiga vettigt vettja vi via vice victor victoria vid vida vidare
vidareutbildning vidareutveckling video videoklipp videon videor videos vidrig vidriga vidrigt vidsträckta vie
vietnam viftar vik vika vikarier vikt vikten viktig viktiga viktigare viktigast viktigaste viktigt viktor vila
vilar vild vilda vilja viljan vilka vilken vilket vill villa ville villig villiga villkor vilse vilseleda vilt
vin vincent vind vindar vinden vinet vingar vingård vinkel vinkling vinna vinnare vinnaren vinner vinst
vinsten vinster vinter vintern violer vip virginia virus vis visa visad visade visar visas visat visby viset
vision visionen viss vissa visserligen visst visste vistas visual vit vita vitlök vitryssland vitt vittnen
vive vm vodka volvo volym volymerna von vore vous vrida vrålar vs vt vunnit vuxen vuxenlivet vuxit vuxna väcka
väcker väckte väder vädjar vädret väg väga vägar vägarna vägas vägen väger vägg väggar väggarna väggen vägra
vägrade vägrar vägs väktare väktarna väl väldigt välfärd välfärden välj välja väljare väljarna väljer
välkommen välkomna välkomnar väll välmående välsigna vän vänd vända vände vänder vänersborgs vänja vänlig
vänliga vänligen vännen vänner vänskap vänster vänstern vänsterns vänsterpartiet vänstra vänt vänta väntade
väntan väntar väntas väntat värd värda värde värdefull värdefulla värdegrund värdelös värdelösa värdelöst
värden värdering värderingar värdet värdig värld världar världen världens världsdel världskriget
världsomspännande världsrekord värma värme värmen värmer värmland värna värnamo värre värst värsta värt väsby
väska väskan väskor väskorna väst väster västerbotten västerbottens västergötland västerländsk västerut
västerås västmanland västra västtyskland växa växande växer växjö växling växt växte växter våg våga vågade
vågar vågat vågen våld våldet våldsam våldsamma våldsamt våldsmonopolet våldta våldtagen våldtar våldtäkt
våldtäkter våldtäktsmän våningar våningen vår våra våran våras vårat vård vårdcentralerna vården våren vårt
vårtor våt wakefield walk walker wall walter wang war warren wars was washington way wayne we weather web webb
webber webbkamera webbplats webbutveckling webshop weird weiss well wendell werner west what when whisky white
who why wifi wii wikipedia wild wiley will william williams willow willys wilson win windows wisconsin with
without womens woodward woody wordpress world wow xbox xd yahoo yeah year yes yngre yngsta ynklig yoga yolo
york yorkshire you yougov young your youth youtube yrke yrken yrket ystad yta ytan ytterligare ytterst
yttersta yttrandefrihet yttrandefriheten yttre yves zachrisson zlatan zon zu äcklig äckliga äckligaste äckligt
ädel äga ägare ägaren ägarna ägda ägde äger ägg ägna ägnar ägs ägt äh äkta äktenskap äktenskapet äldre äldsta
älg älska älskade älskar älskare älskat älskling ämne ämnen ämnet än ända ändamål änden ändra ändrade ändrar
ändras ändrat ändrats ändring ändringar ändå äng ännu äntligen äpple äpplen är ära äran ärende ärenden ärendet
ärlig ärliga ärligt äsch ät äta äter ätit ätt även äventyr äventyret åbo åby åh åk åka åke åker åkerström
åkesson åklagare åklagaren åkommor åkt åkte åland ålder åldern ångest ångra ångrar år åratal åre åren året
årets årig åriga årige åring åringar åringen årliga årligen års årsskiftet årstiden årsåldern åsa åsikt
åsikter åskväder åskådare åstadkomma åstadkommer åt åtal åtanke åter återbetalning återfinns återgå återigen
återkomma återkommande återkommer återställa återstår återvända återvände återvänder åtgärd åtgärden åtgärder
åtminstone åtta åttonde åtvidabergs ååh öde öden öga ögat ögon ögonblick ögonen öh öht öka ökad ökade ökande
ökar ökas ökat ökning öl öland ölands ölen öm ömsesidigt ön önska önskade önskan önskar önskat önskningar
öppen öppet öppna öppnade öppnar öppnas öppnat öppningen örat öre örebro örnar öron öronen ösa ösk öst öster
östergötland östermalm österrike östersjön östersund österut östra öva övar över överallt överdriver
överdrivet överens överenskommelse övergav övergivet övergivna övergrepp övergripande överhuvudtaget överkant
överlag överleva överlevande överlevde överlever överlevnad överlycklig överlyckliga överlägsen överlägset
överordnad överraskad överraskande överraskning översatt överskott överskådlig överste överstyr översättning
översättningar övertala övertid överträdelse överträffat övertyga övertygad övertygade övertygelse övervakning
övervakningskameror övervikt överväga överväger övning övre övrig övriga övrigt
"""

guesses = cycle(WORDS.encode().split())
read = sys.stdin.buffer.readline
rounds_left = int(read())
read()
while rounds_left:
    # Every round takes a guess at least, so this many cannot spill past the last one.
    ahead = rounds_left
    sys.stdout.buffer.write(b"\n".join(islice(guesses, ahead)) + b"\n")
    sys.stdout.buffer.flush()
    for _ in range(ahead):
        if read() in (b"YES\n", b"NO\n"):
            rounds_left -= 1
            if rounds_left:
                read()
