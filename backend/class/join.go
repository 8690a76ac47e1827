package class

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"controlplane.example/playground/backend/hall"
	"controlplane.example/playground/backend/store"
	"controlplane.example/playground/backend/wire"
)

const codeLength = 6

// ErrWrongCode is the error of a code that opens no class.
var ErrWrongCode = errors.New("no class has that code; check it against the one on the screen")

// newCode leaves out the letters that pass for digits, and the digits that pass for letters.
func newCode(classes []store.Class) string {
	for {
		code := strings.NewReplacer("O", "", "I", "", "S", "", "Z", "", "2", "", "5", "").Replace(rand.Text())
		if len(code) >= codeLength && !slices.ContainsFunc(classes, func(c store.Class) bool { return c.Code == code[:codeLength] }) {
			return code[:codeLength]
		}
	}
}

// plainCode forgives case, spaces, dashes and full-width letters.
func plainCode(typed string) string {
	return strings.ToUpper(strings.Join(strings.Fields(strings.ReplaceAll(norm.NFKC.String(typed), "-", " ")), ""))
}

// IsGuessable reports whether a code is short enough that guessing must be slowed.
func IsGuessable(code string) bool { return len(plainCode(code)) <= 2*codeLength }

// Opens returns the class that a code or a key opens.
func (s *School) Opens(code string) (store.Class, error) {
	given := []byte(plainCode(code))
	class, err := s.find(func(c store.Class) bool {
		return subtle.ConstantTimeCompare(given, []byte(c.Code))|subtle.ConstantTimeCompare(given, []byte(c.Key)) == 1
	})
	if err != nil {
		return class, ErrWrongCode
	}
	return class, nil
}

// Join makes a seat in a class.
func (s *School) Join(classID, name string) (*hall.Place, error) {
	name, err := cleanName(name)
	if err != nil {
		return nil, err
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	class, err := s.Class(classID)
	learners := s.learners(classID)
	switch {
	case err != nil:
		return nil, err
	case class.Plan.Locked:
		return nil, errors.New("your instructor has closed this class to newcomers; if you have a seat, open your personal link")
	case len(learners) >= MaxLearners:
		return nil, fmt.Errorf("this class is at its limit of %d learners", MaxLearners)
	case slices.ContainsFunc(learners, func(p *hall.Place) bool { return cases.Fold().String(p.Record().Name) == cases.Fold().String(name) }):
		return nil, errors.New("somebody in this class has that name; add to it, or if that is you, ask your instructor for your personal link")
	}
	return s.hall.Admit(store.Seat{Class: classID, Name: name, Assigned: class.Lab})
}

// cleanName keeps any script, with the joiners that some need, and drops what would
// reorder or break the text around a name.
func cleanName(name string) (string, error) {
	name = strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Bidi_Control, r) || unicode.IsControl(r) && !unicode.IsSpace(r) {
			return -1
		}
		return r
	}, name)), " ")
	switch name = norm.NFC.String(name); {
	case !strings.ContainsFunc(name, func(r rune) bool { return unicode.In(r, unicode.L, unicode.N, unicode.S, unicode.P) }):
		return "", errors.New("type a name")
	case utf8.RuneCountInString(name) > wire.MaxName:
		return "", fmt.Errorf("a name has up to %d characters", wire.MaxName)
	}
	return name, nil
}
