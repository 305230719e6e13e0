builtin: true
about: Object storage, with archival classes and share links.
system: Storage helper. Objects that are under a legal hold must not be deleted, so check before you remove one.
results: csv
error: "{message} (status 400)"
missing: "NoSuchKey: {value}"
records:
  bucket: {name: [finance-docs, media-raw, site-assets, ml-datasets], region: eu-west | us-east, quota_gb: 100..900 by 50,
    _count: 4}
  object:
    key, bucket, size_mb: [[ledger/2028.xlsx, finance-docs, 14], [ledger/2029.xlsx, finance-docs, 19],
      [audit/report.pdf, finance-docs, 6],
      [tax/returns.zip, finance-docs, 88], [shoots/harbour.mov, media-raw, 5200], [shoots/studio.mov, media-raw, 8700],
      [audio/voiceover.wav, media-raw, 310], [img/hero.png, site-assets, 4], [fonts/brand.zip, site-assets, 2],
      [video/intro.mp4, site-assets, 46], [reviews/train.parquet, ml-datasets, 1900], [reviews/test.parquet, ml-datasets, 240],
      [speech/clips.tar, ml-datasets, 7400], [speech/labels.csv, ml-datasets, 12]]
    class: standard | standard | standard | infrequent | archive
    modified: date -300..-2
    legal_hold: maybe LH-####
  link: {url: "https://files.example/s/%%%%%%%%", object: -> object, hours: 1..72, _count: 3}
tools:
  ls_buckets: {list: bucket, doc: List buckets with their region and quota.}
  ls: {list: object, by: bucket contains?~key, show: key size_mb class modified, doc: List objects.}
  stat: {get: object, by: bucket key, results: text, doc: "All metadata of an object, including any legal hold."}
  du: {count: object, by: bucket, sum: size_mb, results: text, doc: Object count and total megabytes.}
  rm: {delete: object, by: bucket key, reply: "delete: {bucket}/{key}", doc: Delete an object for good.}
  set_class: {update: object, by: bucket key, with: class, reply: "{key} is now {class}", doc: Change the storage class.}
  presign: {create: link, with: key=object expires_in_hours=hours, reply: "{url}",
    doc: Make a share link. Links cannot be listed.}
  raise_quota: {update: bucket, by: bucket=name, with: gb+quota_gb, reply: Quota raised., doc: Add gigabytes to a bucket's quota.}
tasks:
  usage:
    pick: b = bucket
    say: ["How many MB are stored in {b} altogether?", "total size of {b} in megabytes"]
    do: d = du(bucket=b)
    tell: d.sum
    reply: "{b} holds {d.sum} MB in total."
  share:
    pick: o = object if class != archive; h = [4, 12, 24, 48]
    say: ["Give me a link to {o.key} in {o.bucket} that lasts {h} hours.", "share link for {o.key} ({o.bucket}), {h}h expiry"]
    do: l = presign(key=o, expires_in_hours=h)
    tell: l.url
    reply: "Here's the link to {o.key} in {o.bucket}, good for {h} hours: {l.url}"
  quota:
    pick: b = bucket; n = 50..250 by 50
    say: ["Add {n} GB to the quota of {b}.", "big upload coming to {b}, raise its quota by {n} gb"]
    do: raise_quota(bucket=b, gb=n)
    reply: I raised the quota of {b} by {n} GB.
    then: {say: "What does that bring it to?", do: ls_buckets(), tell: b.quota_gb,
      reply: "That brings the quota of {b} to {b.quota_gb} GB."}
  delete:
    pick: o = object
    say: ["Delete {o.key} from {o.bucket}.", "We have no more use for {o.key} in the {o.bucket} bucket. Get rid of it."]
    do: stat(bucket=o.bucket, key=o)
    cases:
      - {if: o.legal_hold != null, refuse: true,
         reply: "I didn't delete {o.key} from {o.bucket}, because it's under legal hold {o.legal_hold}."}
      - do: rm(bucket=o.bucket, key=o)
        reply: "{o.key} had no legal hold, so I deleted it from {o.bucket}."
  biggest:
    pick: b = bucket; o = object where bucket = b.name highest size_mb
    say: ["What's the largest object in {b}, and how many MB?", "what's the biggest file in {b}? how many MB"]
    do: ls(bucket=b)
    tell: o.key; o.size_mb
    reply: The largest object in {b} is {o.key}, at {o.size_mb} MB.
  freeze:
    pick: b = bucket; os = all object where bucket = b.name and class = standard; c = infrequent | archive
    say: ["To cut the bill, move everything in {b} that's in the standard class to {c}.",
      "move all the standard-class objects in {b} to {c}"]
    do: ls(bucket=b); set_class(bucket=b, key=os, class=c)
    reply: "I moved the standard-class objects in {b} to the {c} class: {os.key}."
  newest_link:
    pick: b = bucket; o = object where bucket = b.name highest modified; h = [2, 6, 36]
    say: ["I need a {h}-hour link to the most recently modified object in {b}.",
      "link to the newest file in {b}, good for {h} hours"]
    do: ls(bucket=b); l = presign(key=o, expires_in_hours=h)
    tell: l.url
    reply: "The most recently modified object in {b} is {o.key}. This link to it lasts {h} hours: {l.url}"
  thaw_pair:
    pick: a = object if class != standard; b = object if class != standard and key != a.key
    say: ["Put {a.key} ({a.bucket}) and {b.key} ({b.bucket}) back in the standard class, then send me a 24-hour link to each.",
      "A contractor needs {a.key} from {a.bucket} and {b.key} from {b.bucket}. Make both standard class; I need 24h links to
      both."]
    do: set_class(bucket=a.bucket, key=a, class=standard); set_class(bucket=b.bucket, key=b, class=standard);
      x = presign(key=a, expires_in_hours=24); y = presign(key=b, expires_in_hours=24)
    tell: x.url; y.url
    reply: Both files are now in the standard class. The 24-hour links are {x.url} for {a.key} and {y.url} for {b.key}.
  share_all:
    pick: b = bucket; os = all object where bucket = b.name and class != archive; h = [24, 48, 72]
    say: ["The auditors need everything in {b} that isn't archived. Give me a {h}-hour link to each file.",
      "{h}h share links for all the files in {b}, skip the archived ones"]
    do: ls(bucket=b); l = presign(key=os, expires_in_hours=h)
    tell: l.url
    reply: "The files in {b} that aren't archived are {os.key}. Here are their {h}-hour links, in the same order: {l.url}"
