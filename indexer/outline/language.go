package outline

import "strings"

// kind is what a keyword defines.
type kind uint8

const (
	modifier kind = iota + 1 // It may stand before a keyword.
	function
	container // a type, class or module
	constant
	variable // a definition only if its value is a function
)

// language is how a programming language writes its definitions.
type language struct {
	words map[string]kind
	// comments has the starts of the lines that describe or decorate what follows.
	comments []string
	// longStrings has the quotes between which a string may have several lines.
	longStrings []string
	traits
}

type traits uint8

const (
	signatures traits = 1 << iota // a function needs no keyword: name(parameters) {
	likeC                         // has #define, typedef, and struct before a type that is only used
	unindented                    // no function is indented
	nesting                       // functions lie in functions
	capitals                      // NAME = value is a constant
	groups                        // const ( and type ( define a name on each line
)

func keywords(functions, containers, constants, variables, modifiers string) map[string]kind {
	words := map[string]kind{}
	for k, list := range map[kind]string{function: functions, container: containers, constant: constants, variable: variables, modifier: modifiers} {
		for word := range strings.FieldsSeq(list) {
			words[word] = k
		}
	}
	return words
}

const access = "public private protected internal static final abstract sealed override "

var (
	slashes, hashes = []string{"//", "/*", "@"}, []string{"#", "@"}
	tripleQuotes    = []string{`"""`}

	script = &language{
		keywords("function", "class interface enum type namespace", "const", "let var", access+"export default declare async readonly"),
		slashes, []string{"`"}, signatures | nesting,
	}
	cpp = &language{keywords("", "struct union enum class namespace", "", "", "typedef static inline"), []string{"//", "/*", "template <", "template<"}, nil, signatures | likeC}
)

// languages has each by its media type. A header that is named .h may be in C or C++.
var languages = map[string]*language{
	"text/x-c": cpp, "text/x-c++": cpp,
	"text/javascript": script, "application/javascript": script, "text/x-typescript": script,
	"text/x-go":     {keywords("func", "type", "const var", "", ""), slashes, []string{"`"}, groups | unindented},
	"text/x-python": {keywords("def", "class", "", "", "async"), hashes, []string{`"""`, "'''"}, capitals | nesting},
	"text/x-java":   {keywords("", "class interface enum record", "", "", access), slashes, tripleQuotes, signatures},
	"text/x-csharp": {keywords("", "class interface enum record struct", "", "", access+"partial readonly unsafe"), []string{"//", "/*", "["}, tripleQuotes, signatures},
	"text/x-kotlin": {
		keywords("fun", "class interface object typealias", "val", "", access+"open data enum inner value annotation companion suspend inline operator infix const actual expect"),
		slashes, tripleQuotes, 0,
	},
	"text/x-swift": {
		keywords("func", "class struct enum protocol actor typealias", "let", "", access+"open fileprivate mutating indirect nonisolated"),
		slashes, tripleQuotes, 0,
	},
	"text/x-rust": {
		keywords("fn macro_rules", "struct enum trait type union mod", "const static", "", "pub async unsafe extern default"),
		[]string{"//", "/*", "#["}, nil, 0,
	},
	"text/x-php":         {keywords("function", "class interface trait enum", "const", "", access+"readonly"), []string{"//", "/*", "#"}, nil, 0},
	"text/x-ruby":        {keywords("def", "class module", "", "", "private protected"), hashes[:1], nil, capitals},
	"text/x-perl":        {keywords("sub", "", "", "", ""), hashes[:1], nil, 0},
	"text/x-lua":         {keywords("function", "", "", "", "local"), []string{"--"}, nil, nesting},
	"text/x-shellscript": {keywords("function", "", "readonly", "", ""), hashes[:1], nil, signatures},
}

// statements has the words that come before a parenthesis and a block without defining anything.
var statements = keywords("if else for foreach while do switch case catch try return new throw await yield with using lock fixed synchronized sizeof function super when", "", "", "", "")

// HasDefinitions reports whether a media type is that of a programming language that is known here.
func HasDefinitions(mime string) bool { return languages[mime] != nil }
