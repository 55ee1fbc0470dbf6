package tui

import (
	"fmt"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"
)

var keyCodeByName = map[string]rune{
	"enter": tea.KeyEnter, "esc": tea.KeyEscape, "tab": tea.KeyTab, "space": tea.KeySpace,
	"backspace": tea.KeyBackspace, "up": tea.KeyUp, "down": tea.KeyDown, "left": tea.KeyLeft, "right": tea.KeyRight,
	"home": tea.KeyHome, "end": tea.KeyEnd, "pgup": tea.KeyPgUp, "pgdown": tea.KeyPgDown,
}

var modifierByName = map[string]tea.KeyMod{"ctrl": tea.ModCtrl, "shift": tea.ModShift}

// ParseKeys converts sequence to key presses. A sequence that begins with ":" is a command, typed literally and
// followed by enter. Any other sequence is a list of tokens: the name of a key, such as right, shift+tab or ctrl+f, or
// characters to type.
func ParseKeys(sequence string) (keys []tea.KeyPressMsg, err error) {
	if strings.ContainsFunc(sequence, unicode.IsControl) {
		return nil, fmt.Errorf("%q contains a control character; write the name of its key, such as enter", sequence)
	}
	typeText := func(text string) {
		for _, character := range text {
			keys = append(keys, tea.KeyPressMsg{Code: character, Text: string(character)})
		}
	}
	if len(sequence) > 1 && sequence[0] == ':' {
		typeText(sequence)
		return append(keys, tea.KeyPressMsg{Code: tea.KeyEnter}), nil
	}
	for token := range strings.FieldsSeq(sequence) {
		if key, isNamed := parseKeyName(token); isNamed {
			keys = append(keys, key)
		} else {
			typeText(token)
		}
	}
	return keys, nil
}

// parseKeyName parses a key of keyCodeByName with an optional modifier, or ctrl+LETTER.
func parseKeyName(name string) (key tea.KeyPressMsg, isNamed bool) {
	if prefix, baseName, _ := strings.Cut(name, "+"); modifierByName[prefix] != 0 {
		key.Mod, name = modifierByName[prefix], baseName
	}
	if key.Mod == tea.ModCtrl && len(name) == 1 {
		key.Code = rune(name[0])
		return key, true
	}
	key.Code, isNamed = keyCodeByName[name]
	if key.Code == tea.KeySpace {
		key.Text = " "
	}
	return key, isNamed
}
