package client

import (
	"errors"
	"slices"

	"github.com/tailscale/hujson"
)

// textOf returns the text of a JSON string, or "" for any other value.
func textOf(value hujson.ValueTrimmed) string {
	literal, ok := value.(hujson.Literal)
	if !ok || literal.Kind() != '"' {
		return ""
	}
	return literal.String()
}

// overrideMap is Claude Code's format: {"skillOverrides": {"deploy": "off"}}.
type overrideMap struct{}

const overridesKey = "skillOverrides"

func (overrideMap) open(src string) (*jsonDocument, jsonObject, error) {
	doc, err := parseJSON(src)
	if err != nil {
		return nil, jsonObject{}, err
	}
	overrides, err := doc.root.child(overridesKey)
	return doc, overrides, err
}

func (f overrideMap) marks(src string) ([]Mark, error) {
	_, overrides, err := f.open(src)
	if err != nil {
		return nil, err
	}

	var marks []Mark
	for _, member := range overrides.Members {
		marks = append(marks, Mark{Name: textOf(member.Name.Value), Value: textOf(member.Value.Value)})
	}
	return marks, nil
}

func (f overrideMap) put(src string, mark Mark) (string, error) {
	doc, overrides, err := f.open(src)
	if err != nil {
		return "", err
	}
	overrides.set(mark.Name, jsonString(mark.Value))
	return doc.String(), nil
}

func (f overrideMap) takeBack(src string, mark Mark, replaced string) (string, error) {
	doc, overrides, err := f.open(src)
	if err != nil {
		return "", err
	}
	if textOf(overrides.get(mark.Name)) != mark.Value {
		return src, nil
	}

	if replaced != "" {
		overrides.set(mark.Name, jsonString(replaced))
	} else {
		overrides.remove(mark.Name)
	}
	doc.root.removeIfBare(overridesKey)
	return doc.String(), nil
}

// removeIfBare removes a member that is an empty object or list, without even a comment.
func (o jsonObject) removeIfBare(name string) {
	packed := hujson.Value{Value: o.get(name)}.Pack()
	isContent := func(b byte) bool { return !slices.Contains([]byte("{}[] \t\r\n"), b) }
	if !slices.ContainsFunc(packed, isContent) {
		o.remove(name)
	}
}

// disabledList is Gemini CLI's format: {"skills": {"disabled": ["deploy"]}}.
type disabledList struct{}

// A listDocument is a settings file, opened at its list of disabled skills.
type listDocument struct {
	*jsonDocument
	skills jsonObject
	list   *hujson.Array
}

func (disabledList) open(src string) (listDocument, error) {
	doc, err := parseJSON(src)
	if err != nil {
		return listDocument{}, err
	}
	skills, err := doc.root.child("skills")
	if err != nil {
		return listDocument{}, err
	}

	if skills.get("disabled") == nil {
		skills.set("disabled", &hujson.Array{})
	}
	list, ok := skills.get("disabled").(*hujson.Array)
	if !ok {
		return listDocument{}, errors.New("its skills.disabled is not a list")
	}
	return listDocument{jsonDocument: doc, skills: skills, list: list}, nil
}

func (f disabledList) marks(src string) ([]Mark, error) {
	doc, err := f.open(src)
	if err != nil {
		return nil, err
	}

	var marks []Mark
	for _, element := range doc.list.Elements {
		marks = append(marks, Mark{Name: textOf(element.Value), Value: Off})
	}
	return marks, nil
}

func (f disabledList) put(src string, mark Mark) (string, error) {
	doc, err := f.open(src)
	if err != nil {
		return "", err
	}

	element := hujson.Value{Value: jsonString(mark.Name)}
	if count := len(doc.list.Elements); count > 0 {
		last := doc.list.Elements[count-1]
		element.BeforeExtra = hujson.Extra(" ")
		if slices.Contains(last.BeforeExtra, '\n') {
			element.BeforeExtra = doc.skills.newline(doc.skills.depth + 1)
		}
		if last.AfterExtra != nil { // the list has a trailing comma
			element.AfterExtra = hujson.Extra{}
		}
	}
	doc.list.Elements = append(doc.list.Elements, element)
	return doc.String(), nil
}

func (f disabledList) takeBack(src string, mark Mark, _ string) (string, error) {
	doc, err := f.open(src)
	if err != nil {
		return "", err
	}
	isMark := func(element hujson.Value) bool { return textOf(element.Value) == mark.Name }
	i := slices.IndexFunc(doc.list.Elements, isMark)
	if i < 0 {
		return src, nil
	}

	removeElement(doc.list, i)
	doc.skills.removeIfBare("disabled")
	doc.root.removeIfBare("skills")
	return doc.String(), nil
}

// removeElement deletes an element of a list. A comment before it is kept, since it may be about the line above.
func removeElement(list *hujson.Array, i int) {
	before := list.Elements[i].BeforeExtra
	hasTrailingComma := i == len(list.Elements)-1 && list.Elements[i].AfterExtra != nil
	if hasTrailingComma && i > 0 && list.Elements[i-1].AfterExtra == nil {
		list.Elements[i-1].AfterExtra = hujson.Extra{}
	}
	list.Elements = slices.Delete(list.Elements, i, i+1)

	following := &list.AfterExtra
	if i < len(list.Elements) {
		following = &list.Elements[i].BeforeExtra
	}
	switch {
	case slices.Contains(before, '/'):
		*following = slices.Concat(before, *following)
	case i < len(list.Elements) && !slices.Contains(*following, '/'):
		*following = before
	}
}
