package web

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"controlplane.example/playground/backend/runtime/sim/proc"
)

const (
	maxConfigWords = 20000
	maxConfigDepth = 16
)

// directive is one statement of nginx's configuration, with its block if it has one.
type directive struct {
	name   string
	args   []string
	block  []*directive
	parent *directive
}

// followed are the directives that the simulation acts on, with how many arguments
// each needs. Those that are harmless to pass over are not remarked on.
var (
	followed = map[string]int{
		"http": 0, "server": 0, "listen": 1, "server_name": 1, "location": 1, "root": 1, "alias": 1, "index": 1,
		"return": 1, "proxy_pass": 1, "add_header": 2, "default_type": 1, "access_log": 1, "upstream": 1,
	}
	harmless = strings.Fields(`user pid daemon events worker_processes worker_connections sendfile tcp_nopush
		keepalive_timeout error_log gzip charset server_tokens`)
)

// all returns the directives of a name in this block.
func (d *directive) all(name string) (found []*directive) {
	for _, child := range d.block {
		if child.name == name {
			found = append(found, child)
		}
	}
	return found
}

// get returns the arguments of a directive in this block or the nearest around it.
func (d *directive) get(name string, otherwise ...string) []string {
	for ; d != nil; d = d.parent {
		if found := d.all(name); len(found) > 0 {
			return found[0].args
		}
	}
	return otherwise
}

var token = regexp.MustCompile(`#.*|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[{};]|[^\s{};]+`)

var escapes = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\"`, `"`, `\'`, `'`, `\\`, `\`)

type parser struct {
	process *proc.Process
	words   int
	ignored []string
}

func (p *parser) file(name string, into *directive, depth int) error {
	text, err := p.process.FS.ReadFile(name, 256<<10)
	if err != nil {
		return fmt.Errorf("open() %q failed (%s)", name, proc.Describe(err))
	}
	p.process.Work(32 * len(text))
	var words []string
	block := into
	for _, at := range token.FindAllIndex(text, -1) {
		word := string(text[at[0]:at[1]])
		if p.words++; p.words > maxConfigWords || depth > maxConfigDepth {
			return errors.New("the configuration is too large or too deep for the simulation")
		}
		switch {
		case word[0] == '#':
		case word == "}" && len(words) == 0 && block != into:
			block, depth = block.parent, depth-1
		case word == "}" || len(words) == 0 && (word == ";" || word == "{"):
			return fmt.Errorf("unexpected %q in %s:%d", word, name, 1+strings.Count(string(text[:at[0]]), "\n"))
		case word == ";" || word == "{":
			d := &directive{name: words[0], args: words[1:], parent: block}
			if err := p.add(d, depth); err != nil {
				return err
			}
			if words = nil; word == "{" {
				block, depth = d, depth+1
			}
		case len(word) > 1 && (word[0] == '"' || word[0] == '\''):
			words = append(words, escapes.Replace(word[1:len(word)-1]))
		default:
			words = append(words, word)
		}
	}
	if len(words) > 0 || block != into {
		return fmt.Errorf(`unexpected end of file, expecting ";" or "}" in %s`, name)
	}
	return nil
}

func (p *parser) add(d *directive, depth int) error {
	if d.name == "include" && len(d.args) == 1 {
		return p.include(d.args[0], d.parent, depth+1)
	}
	least, known := followed[d.name]
	if len(d.args) < least {
		return fmt.Errorf("invalid number of arguments in %q directive", d.name)
	} else if d.name == "server" && d.parent.name == "" {
		return errors.New(`"server" directive is not allowed here`)
	} else if !known && !slices.Contains(harmless, d.name) && !slices.Contains(p.ignored, d.name) {
		p.ignored = append(p.ignored, d.name)
	}
	d.parent.block = append(d.parent.block, d)
	return nil
}

func (p *parser) include(pattern string, into *directive, depth int) error {
	if !path.IsAbs(pattern) {
		pattern = "/etc/nginx/" + pattern
	}
	dir, base := path.Split(pattern)
	if !strings.Contains(base, "*") {
		return p.file(pattern, into, depth)
	}
	entries, _ := p.process.FS.ReadDir(dir)
	for _, entry := range entries {
		if matched, _ := path.Match(base, entry.Name); matched && entry.Name[0] != '.' {
			if err := p.file(dir+entry.Name, into, depth); err != nil {
				return err
			}
		}
	}
	return nil
}

// site is the servers on one port, the default one first.
type site struct {
	servers []*directive
	public  bool
}

func sites(top *directive) (map[int]site, error) {
	ports := map[int]site{}
	for _, http := range top.all("http") {
		for _, server := range http.all("server") {
			listens := server.all("listen")
			if len(listens) == 0 {
				listens = []*directive{{args: []string{"80"}}}
			}
			for _, listen := range listens {
				address := listen.args[0]
				port, err := strconv.Atoi(address[strings.LastIndexByte(address, ':')+1:])
				if err != nil {
					return nil, fmt.Errorf(`invalid port in %q of the "listen" directive`, address)
				} else if slices.Contains(listen.args, "ssl") {
					return nil, fmt.Errorf("the simulated nginx does not serve TLS. %s", proc.Elsewhere)
				}
				s := ports[port]
				s.public = s.public || !strings.HasPrefix(address, "127.") && !strings.HasPrefix(address, "localhost")
				if s.servers = append(s.servers, server); slices.Contains(listen.args, "default_server") {
					s.servers = slices.Insert(s.servers, 0, server)
				}
				ports[port] = s
			}
		}
	}
	return ports, nil
}

// route returns the location that a request belongs to, or else its server, and the
// prefix that matched.
func (s site) route(host, uri string) (block *directive, prefix string) {
	server := s.servers[max(0, slices.IndexFunc(s.servers, func(d *directive) bool { return slices.Contains(d.get("server_name"), host) }))]
	block = server
	var byPattern *directive
	for _, location := range server.all("location") {
		switch modifier, text := location.args[0], location.args[len(location.args)-1]; modifier {
		case "=":
			if uri == text {
				return location, text
			}
		case "~", "~*":
			if modifier == "~*" {
				text = "(?i)" + text
			}
			if matched, _ := regexp.MatchString(text, uri); matched && byPattern == nil {
				byPattern = location
			}
		default:
			if strings.HasPrefix(uri, text) && len(text) > len(prefix) {
				block, prefix = location, text
			}
		}
	}
	if byPattern != nil && !slices.Contains(block.args, "^~") {
		return byPattern, ""
	}
	return block, prefix
}
