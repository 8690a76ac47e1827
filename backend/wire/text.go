package wire

import (
	"fmt"
	"strings"
)

// PlainText returns prose for a terminal.
func PlainText(prose []Prose) string {
	var text strings.Builder
	for _, node := range prose {
		inner := node.Text + PlainText(node.Children)
		switch node.Kind {
		case ProseParagraph, ProseHeading, ProseQuote:
			inner = strings.TrimSpace(inner) + "\n\n"
		case ProseCommand, ProseListing, ProseOutput:
			inner = "    " + strings.ReplaceAll(inner, "\n", "\n    ") + "\n\n"
		case ProseItem:
			inner = "- " + strings.TrimSpace(inner) + "\n"
		case ProseBullets, ProseNumbers, ProseTable, ProseRow, ProseHeadRow:
			inner += "\n"
		case ProseCell:
			inner += "\t"
		case ProseCode:
			inner = "`" + inner + "`"
		}
		text.WriteString(inner)
	}
	return text.String()
}

func (v Verdict) String() string {
	state := map[CheckState]string{CheckPassed: "passed", CheckNotYet: "not yet", CheckUnknown: "could not be checked"}[v.State]
	return strings.TrimSuffix(fmt.Sprintf("[%s] %s: %s", state, v.Says, v.Sees), ": ")
}

// Cards returns the labs of all tracks.
func (c Catalogue) Cards() []LabCard {
	cards := []LabCard{}
	for _, track := range c.Tracks {
		cards = append(cards, track.Labs...)
	}
	return cards
}
