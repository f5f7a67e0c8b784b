package outline

import (
	"slices"
	"strings"
	"testing"

	"inseam/storage/blob"
)

// sources has a text in each language, the names that it defines, and the section in which HERE is.
var sources = []struct{ mime, text, names, here string }{
	{"text/x-c", `#define MAX(a) 1
struct page;
struct page *global = 0;
int declared(int a);
MODULE_INFO(x)
/*
void commented(void) {
*/
typedef unsigned long pfn_t;
typedef void (*handler)(int);
typedef struct {
	int a;
} pair;
enum state {
	IDLE = 1,
	BUSY,
};
static struct page *
alloc_page(int order,
	   int flags)
	__acquires(lock)
{
	for_each(x) {
	}
#ifdef A
out:
#endif
	HERE;
}
`, "MAX pfn_t handler pair state IDLE BUSY alloc_page", "alloc_page"},
	{"text/x-c++", "namespace a {\ntemplate <class T>\nclass Box : public Base {\npublic:\n  Box(int n) : n_(n) {}\n  int size() const override {\n    HERE;\n  }\n};\nenum class Mode { A };\nvoid Box::grow() {\n}\nconstexpr int kMax = 3;\n}\n",
		"a Box Box size Mode grow kMax", "Box > size"},
	{"text/x-go", "const (\n\tA = iota\n\tB\n)\n\nvar text = `\nfunc quoted() {\n`\n\ntype Server[T any] struct {\n\tname string\n}\n\n// Flush is HERE.\nfunc (s *Server[T]) Flush(\n\tall bool,\n) error {\n\tconst local = 1\n}\n\nfunc main() { _ = '`' }\nconst C = 1\n",
		"A B text Server Flush main C", "Server.Flush"},
	{"text/x-python", "MAX_SIZE: int = 3\nx = 1\n'''\ndef quoted():\n'''\nclass A(B):\n    @property\n    async def f(\n        self,\n    ):\n        LOCAL = 1\n        def inner(): pass\n\n        HERE\ndef g(): pass\n",
		"MAX_SIZE A f inner g", "A > f"},
	{"text/x-typescript", "export const LIMIT = 3\nlet n = 0\nexport const load = async (a: string): Promise<void> => {\n  const local = 1\n  if (a) {\n  }\n}\nexport default function* walk() {}\nrun(a)\ntry {\n} catch (e) {\n}\nexport interface Shape {\n  area(): number;\n}\ntype Id = string\nclass View {\n  private async draw<T>(a: T): Promise<T> {\n    it('x', () => {\n      HERE\n    })\n  }\n  onClick = () => {}\n}\n",
		"LIMIT load walk Shape Id View draw onClick", "View > draw"},
	{"text/x-java", "@Entity\npublic final class Shop<T> {\n  private static final int LIMIT = 3;\n  int count = next(1);\n  @Override public <R> List<R> sell(int a)\n      throws IOException {\n    HERE\n  }\n  abstract void later();\n  public enum Kind {\n    OLD, NEW\n  }\n}\n",
		"Shop LIMIT sell Kind OLD", "Shop > sell"},
	{"text/x-csharp", "namespace A\n{\n    public partial class Shop\n    {\n        public const int Limit = 3;\n        public int Twice(int a) => a * 2;\n        [Test]\n        public async Task<int> Sell<T>(T a)\n        {\n            HERE\n        }\n    }\n}\n",
		"Shop Limit Twice Sell", "Shop > Sell"},
	{"text/x-rust", "pub(crate) const LIMIT: u8 = 3;\n#[derive(Debug)]\npub struct Shop;\nimpl Shop {\n    pub const fn new() -> Self {}\n    pub async fn sell<T>(a: T)\n    where\n        T: Ord,\n    {\n        HERE\n    }\n}\nmacro_rules! twice {\n}\nstatic mut N: u8 = 0;\n",
		"LIMIT Shop new sell twice N", "sell"},
	{"text/x-kotlin", "const val LIMIT = 3\nenum class Kind\ndata class Shop(val a: Int) {\n    suspend fun <T> List.sell(a: T) {\n        val local = HERE\n    }\n}\n", "LIMIT Kind Shop sell", "Shop > sell"},
	{"text/x-swift", "public struct Shop {\n    class func sell(_ a: Int) {\n        HERE\n    }\n}\n", "Shop sell", "Shop > sell"},
	{"text/x-ruby", "module Shop\n  LIMIT = 3\n  def self.open?(a)\n    a\n  rescue\n    HERE\n  end\nend\n", "Shop LIMIT open", "Shop > open"},
	{"text/x-php", "<?php\nfinal class Shop\n{\n    public const LIMIT = 3;\n    public static function &sell($a)\n    {\n        HERE\n    }\n}\n", "Shop LIMIT sell", "Shop > sell"},
	{"text/x-lua", "local function a() end\nfunction M:sell(a)\n  HERE\nend\n", "a sell", "sell"},
	{"text/x-perl", "sub sell {\n  HERE\n}\n", "sell", "sell"},
	{"text/x-shellscript", "function a {\n}\nsell() {\n  HERE\n}\n", "a sell", "sell"},
}

func TestDefinitionsInEachLanguage(t *testing.T) {
	for _, s := range sources {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			text := strings.ReplaceAll(s.text, "\n", end)
			o := Of(s.mime, []byte(text), blob.Label{})
			var names []string
			for _, d := range o.Definitions {
				names = append(names, text[d.Start:d.End])
			}
			if got, here := strings.Join(names, " "), o.Path(o.At(strings.Index(text, "HERE"))); got != s.names || here != s.here {
				t.Errorf("%s with %q defines %q, and HERE is in %q", s.mime, end, got, here)
			}
		}
	}
}

func TestEnclosingAgreesWithTheOutline(t *testing.T) {
	for _, s := range sources {
		o := Of(s.mime, []byte(s.text), blob.Label{})
		for offset := range len(s.text) {
			titles := Enclosing(s.mime, []byte(s.text), offset)
			slices.Reverse(titles)
			if got, want := strings.Join(titles, Separator), o.Path(o.At(offset)); got != want {
				t.Errorf("%s: %.20q is in %q, want %q", s.mime, s.text[offset:], got, want)
			}
		}
	}
}

func FuzzDefinitionsLieInTheText(f *testing.F) {
	for _, s := range sources {
		f.Add(s.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for mime := range languages {
			for _, d := range Of(mime, []byte(text), blob.Label{}).Definitions {
				if d.Name == "" || text[d.Start:d.End] != d.Name {
					t.Errorf("%s: %+v", mime, d)
				}
			}
		}
	})
}

func TestGeneratedCodeGivesBoundedDefinitions(t *testing.T) {
	for line, most := range map[string]int{"#define A 1\n": maxConstants, "a() {}\n": maxSections} {
		if got := len(Of("text/x-c", []byte(strings.Repeat(line, 100000)), blob.Label{}).Definitions); got != most {
			t.Errorf("%q gives %d", line, got)
		}
	}
}
