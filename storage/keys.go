package storage

import (
	"inseam/storage/kv"
	"inseam/storage/model"
)

func pathKey(kind byte, host model.HostID, path string) kv.Key {
	return kv.NewKey(kind).Number(uint64(host)).Text(path)
}

func recordKey(id model.RecordID) kv.Key  { return kv.NewKey(kv.Record).Number(uint64(id)) }
func headKey(n model.NetworkID) kv.Key    { return kv.NewKey(kv.Head).Number(uint64(n)) }
func changesKey(n model.NetworkID) kv.Key { return kv.NewKey(kv.Change).Number(uint64(n)) }

func copiesKey(n model.NetworkID, d model.Digest) kv.Key {
	return kv.NewKey(kv.Copy).Number(uint64(n)).Bytes(d[:8])
}
