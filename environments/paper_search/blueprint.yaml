builtin: true
about: A read-only index of scholarly papers and their authors.
wrap: data
missing: "No {record} is indexed under {value}"
records:
  author: {id: "A#######", name: person, h_index: 8..61, orcid: "0000-000#-####-####", _count: 6}
  paper:
    doi: "10.5555/%%%%.####"
    title: [Soil fungi after wildfire, Tidal mixing in fjords, Nitrate loss from peat, Bumblebee range shifts,
      Urban heat at night,
      Lichens as air monitors, Microplastics in snow, Beaver dams and floods, Seagrass carbon stocks, Dust on alpine glaciers,
      Bat activity near turbines, Kelp forest recovery, Salt marsh accretion, Oak masting cycles, Permafrost methane seeps,
        Eel migration]
    author: -> author
    year: 2012..2028
    citations: 3..940
tools:
  search_papers:
    {list: paper, by: q?~title author_id?=author cursor?=@cursor, page_size: 5, show: doi title year, doc: Search titles.}
  get_paper: {get: paper, by: doi, show: doi title year citations author author_name=author.name, doc: One paper's metadata.}
  resolve_doi: {like: get_paper, by: identifier=doi, doc: Fetch metadata from the DOI registry.}
  search_authors: {list: author, by: name~, show: id name, doc: Find authors by name.}
  get_author: {get: author, by: author_id=id, doc: An author's profile and metrics.}
tasks:
  cited: {pick: p = paper, say: ["How often has {p.doi} been cited?", "citation count for {p.doi}"], do: get_paper(doi=p),
    tell: p.citations, reply: "{p.doi} has been cited {p.citations} times."}
  doi:
    pick: p = paper
    say: ['My bibliography lacks the DOI and year of "{p.title}". Can you find them?', 'doi and year for "{p.title}" please']
    do: search_papers(q=p.title)
    tell: p.doi; p.year
    reply: '"{p.title}" is from {p.year}, and its DOI is {p.doi}.'
    then: {say: "And who wrote it?", do: get_paper(doi=p), tell: p.author.name, reply: "It was written by {p.author.name}."}
  orcid:
    pick: a = author
    say: ["The grant form wants {a.name}'s ORCID.", "What is the ORCID of {a.name}?"]
    do: search_authors(name=a.name); get_author(author_id=a)
    tell: a.orcid
    reply: "{a.name}'s ORCID is {a.orcid}."
  referee:
    pick: p = paper
    say: ['The author of "{p.title}" might referee for us. Name and h-index?',
      'Who wrote "{p.title}", and what is their h-index?']
    do: search_papers(q=p.title); get_paper(doi=p); get_author(author_id=p.author)
    tell: p.author.name; p.author.h_index
    reply: The author of "{p.title}" is {p.author.name}, whose h-index is {p.author.h_index}.
  latest:
    pick: a = author; p = paper where author = a highest year
    say: ["Give me the title of {a.name}'s newest paper and its citation count.",
      "latest paper by {a.name}: title and citations?"]
    do: search_authors(name=a.name); search_papers(author_id=a); get_paper(doi=p)
    tell: p.title; p.citations
    reply: '{a.name}''s newest paper is "{p.title}" ({p.year}), with {p.citations} citations.'
  compare:
    pick: p = paper; q = paper if doi != p.doi
    say: ['I need the citation counts of "{p.title}" and "{q.title}".',
      'How many citations has "{p.title}" got? And "{q.title}"?']
    do: search_papers(q=p.title); search_papers(q=q.title); get_paper(doi=p); get_paper(doi=q)
    tell: p.citations; q.citations
    reply: '"{p.title}" has {p.citations} citations, and "{q.title}" has {q.citations}.'
  dossier:
    pick: a = author; ps = all paper where author = a
    say: ["For a tenure file, list the citation count of every paper by {a.name}.", "citations for each of {a.name}'s papers?"]
    do: search_authors(name=a.name); search_papers(author_id=a); get_paper(doi=ps)
    tell: ps.citations
    reply: The papers by {a.name} are {ps.title}. They have {ps.citations} citations respectively.
