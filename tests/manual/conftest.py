"""A folder with small generated files under the names that the manual's examples use."""

import gzip

import numpy as np
import pandas as pd
import pytest

N_GENES = 240
GENES = [f"GENE{number}" for number in range(N_GENES)]


def save(path, lines):
    text = "".join(f"{line}\n" for line in lines).encode()
    path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)


def write_go(gaf, obo):
    """One term for each run of twenty genes."""
    terms = [f"GO:{number + 1:07}" for number in range(N_GENES // 20)]
    stanzas = (f"\n[Term]\nid: {t}\nname: term {t}\nnamespace: biological_process" for t in terms)
    save(obo, ["format-version: 1.2", *stanzas])
    evidence = "PMID:1\tIDA\t\tP\t\t\tprotein\ttaxon:9606\t20260101\tUniProt\t\t"
    rows = (
        f"UniProtKB\tP{n:05}\t{gene}\tinvolved_in\t{terms[n // 20]}\t{evidence}"
        for n, gene in enumerate(GENES)
    )
    save(gaf, ["!gaf-version: 2.2", *rows])


def write_downloads(folder, rng):
    folder.mkdir()
    proteins = [f"9606.ENSP{number:011}" for number in range(N_GENES)]
    ensembl = [f"ENSG{number:011}" for number in range(N_GENES)]
    ends = rng.integers(N_GENES, size=2000)
    pairs = zip(ends, ends // 20 * 20 + rng.integers(20, size=2000), strict=True)
    links = (f"{proteins[first]} {proteins[second]} 900" for first, second in pairs)
    save(folder / "9606.protein.links.v12.0.txt.gz", ["protein1 protein2 combined_score", *links])
    aliases = ["#string_protein_id\talias\tsource"]
    info = ["#string_protein_id\tpreferred_name\tprotein_size\tannotation"]
    for number, protein in enumerate(proteins):
        aliases += [
            f"{protein}\t{ensembl[number]}\tEnsembl",
            f"{protein}\tP{number:05}\tUniProt_AC",
        ]
        info.append(f"{protein}\t{GENES[number]}\t100\tgenerated")
    save(folder / "9606.protein.aliases.v12.0.txt.gz", aliases)
    save(folder / "9606.protein.info.v12.0.txt.gz", info)
    write_go(folder / "9606.go.current.gaf.gz", folder / "go-basic.current.obo")
    spread = np.where(np.arange(N_GENES) < 60, "Not detected", "Detected in all")
    atlas = pd.DataFrame({"Gene": GENES, "Ensembl": ensembl, "RNA tissue distribution": spread})
    atlas.to_csv(folder / "proteinatlas.current.tsv.zip", sep="\t", index=False)


def write_expression(folder, rng):
    names = pd.Index([f"S{number}" for number in range(16)], name="sample")
    condition = np.tile(["normal", "tumour"], 8)
    samples = pd.DataFrame({"condition": condition, "sample_type": condition}, names)
    samples.to_csv(folder / "samples.tsv", sep="\t")
    changes = rng.normal(0, 1.5, N_GENES)
    means = rng.lognormal(5, 1, (N_GENES, 1)) * 2 ** np.outer(changes, condition == "tumour")
    drawn = rng.negative_binomial(10, 10 / (10 + means))
    counts = pd.DataFrame(drawn, pd.Index(GENES, name="gene"), names)
    for name in ("counts", "expression", "new-expression"):
        counts.to_csv(folder / f"{name}.tsv", sep="\t")
    known = pd.DataFrame({"gene": GENES, "direction": np.where(changes > 0, "up", "down")})
    known[:40].to_csv(folder / "known.tsv", sep="\t", index=False)
    write_go(folder / "human.gaf.gz", folder / "go-basic.obo")


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(40, 12))).add_prefix("g")
    table.to_csv(tmp_path / "new-samples.csv", index=False)
    table.assign(label=table["g0"] > 0).to_csv(tmp_path / "table.csv", index=False)
    write_downloads(tmp_path / "data", rng)
    write_expression(tmp_path, rng)
    cohort = pd.DataFrame(rng.normal(size=(30, 12))).add_prefix("g")
    cohort.assign(label=cohort["g0"] > 0).to_csv(tmp_path / "cohort.csv", index=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path
