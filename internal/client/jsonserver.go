package client

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/tailscale/hujson"
)

// editJSONServer sets knack's server in a JSON settings file, or removes it if server is nil.
func editJSONServer(src, serversKey string, server *Server) (string, error) {
	doc, err := parseJSON(src)
	if err != nil {
		return "", err
	}
	if doc.blank && server == nil {
		return src, nil
	}

	var existing serverEntry
	if found := doc.value.Find("/" + serversKey + "/" + ServerName); found != nil {
		_ = json.Unmarshal(compact(found.Value), &existing) // a field of the wrong type is overwritten
	}
	if err := existing.checkOurs(); err != nil {
		return "", err
	}

	if server == nil {
		removeJSONServer(doc.root, serversKey)
		return doc.String(), nil
	}

	server.Args = existing.mergeArgs(server.Args)
	if err := putJSONServer(doc.root, serversKey, server); err != nil {
		return "", err
	}
	return doc.String(), nil
}

func putJSONServer(root jsonObject, serversKey string, server *Server) error {
	servers, err := root.child(serversKey)
	if err != nil {
		return err
	}
	entry, err := servers.child(ServerName)
	if err != nil {
		return err
	}

	entry.set("type", jsonString("stdio"))
	entry.set("command", jsonString(server.Command))
	entry.set("args", jsonStrings(server.Args))
	if len(server.Env) == 0 {
		return nil
	}

	env, err := entry.child("env")
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(server.Env)) {
		env.set(name, jsonString(server.Env[name]))
	}
	return nil
}

func removeJSONServer(root jsonObject, serversKey string) {
	if servers, ok := root.get(serversKey).(*hujson.Object); ok {
		jsonObject{Object: servers}.remove(ServerName)
	}
}
