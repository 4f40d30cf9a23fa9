"""Words that turn up in prompts on any subject. A pattern that hits one alone fires far too often.

Some are here because they hide a technical word: `stage` holds `tag`, and `latest` holds `test`.
"""

_WORDS = """
    about access account action add address again always answer anyway app apply approach area ask
    author back bad base begin better big block book branch break bring build button call capital
    care case catch change chart check choose class clean clear close code come commit committee
    company compare contest context copy cost create current data date day decide decision default
    design detail different digit do docs document done down draft drop early easy edit end error
    event example explain fail fast feature field file find first fix flag flow folder form format
    free function get give go good graph great group happen head help history hour idea image
    import important improve index information input instead issue item job keep key kind know
    knowledge language large last latest layer learn leave let level library like line link list
    load local lock log logic long look main make manage mean meet memory merge message method
    mind minute model module move name need new next note number object open option order output
    package page paragraph part pass patch path people picture place plan please point port
    possible practice prefer print problem process product profile program project provide pull
    push put question quick rapid read ready reason record release remember remove report request
    result return review right role rule run save say search second secret section see send
    service session set setting share ship short show side simple size skill slow small sort space
    stage stand start state step still stop store story string style support sure system table tag
    take talk task team tell test text thanks thing think throw time today token tool track trend
    trust try turn type understand update use user value version view want way week window word
    work write wrong year yes
"""
ORDINARY_WORDS = tuple(_WORDS.split())
