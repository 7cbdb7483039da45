"""One small network, written by hand in every format, and what it must read as."""

import numpy as np

from priora import Network

FEVER = Network(
    {"flu": ["yes", "no"], "age": ["young", "adult", "old"], "fever": ["high", "none"]},
    {"fever": ["flu", "age"]},
    {
        "flu": [0.1, 0.9],
        "age": [0.2, 0.5, 0.3],
        "fever": [[[0.9, 0.1], [0.8, 0.2], [0.6, 0.4]], [[0.05, 0.95], [0.02, 0.98], [0, 1]]],
    },
)

BIF = """\
network clinic { property "a; b // c"; }
variable flu { type discrete [ 2 ] { yes, no }; }
variable age { type discrete [ 3 ] { young, adult, old }; } /* in years,
  at the first visit */
variable fever { type discrete [ 2 ] { high, none }; }
probability ( flu ) { table 0.1, 0.9; }
probability ( age ) { table 0.2, 0.5, 0.3; }
probability ( fever | flu, age ) {
  (yes, young) 0.9, 0.1;
  (no, young) 0.05, 0.95; // a "cold
  (yes, adult) 0.8, 0.2;
  (no, adult) 2e-2, .98;
  (yes, old) 0.6, 0.4;
  (no, old) 0, 1;
}
"""

NET = """\
net { HR_Desc = "100% made up; {really}"; }
node flu { states = ("yes" "no"); }
discrete node age { label = "Age"; states = ("young" "adult" "old"); }
node fever { states = ("high" "none"); }
potential (flu) { data = (0.1 0.9); }
potential (age |) { data = (0.2 0.5 0.3); }
potential (fever | flu age) {
  data = (((0.9 0.1)  % flu="yes (young
           (0.8 0.2)
           (0.6 0.4))
          ((0.05 0.95) (2e-2 .98) (0 1)));
}
"""

XMLBIF = """\
<?xml version="1.0"?>
<!DOCTYPE BIF [<!ELEMENT BIF (NETWORK)*>]>
<BIF VERSION="0.3"><NETWORK>
<VARIABLE TYPE="nature"><NAME>flu</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>
<VARIABLE><NAME> age </NAME><PROPERTY/>
  <OUTCOME>young</OUTCOME><OUTCOME>adult</OUTCOME><OUTCOME>old</OUTCOME></VARIABLE>
<VARIABLE><NAME>fever</NAME><OUTCOME>high</OUTCOME><OUTCOME>none</OUTCOME></VARIABLE>
<DEFINITION><FOR>flu</FOR><TABLE>0.1 0.9</TABLE></DEFINITION>
<DEFINITION><FOR>age</FOR><TABLE>0.2 0.5 0.3</TABLE></DEFINITION>
<DEFINITION><FOR>fever</FOR><GIVEN>flu</GIVEN><GIVEN>age</GIVEN>
<TABLE>0.9 0.1 <!-- young,
  then adult -->
  0.8 0.2
  0.6 0.4 0.05 0.95 2e-2 .98 0 1</TABLE></DEFINITION>
</NETWORK></BIF>
"""

XDSL = """\
<?xml version="1.0" encoding="UTF-8"?>
<smile version="1.0" id="clinic"><nodes>
<cpt id="flu"><state id="yes"/><state id="no"/><probabilities>0.1 0.9</probabilities></cpt>
<cpt id="age"><state id="young"/><state id="adult"/><state id="old"/>
  <probabilities>0.2 0.5 0.3</probabilities></cpt>
<cpt id="fever"><state id="high"/><state id="none"/><parents>flu age</parents>
  <probabilities>0.9 0.1
    0.8 0.2
    0.6 0.4 0.05 0.95 2e-2 .98 0 1</probabilities></cpt>
</nodes></smile>
"""

SAMPLES = {"bif": BIF, "net": NET, "xmlbif": XMLBIF, "xdsl": XDSL}


def edited(format, old, new):
    assert old in SAMPLES[format]
    return SAMPLES[format].replace(old, new, 1).encode()


def assert_same(network, expected, tolerance=1e-15):
    assert list(network.states.items()) == list(expected.states.items())
    assert network.parents == expected.parents
    for name, table in expected.tables.items():
        np.testing.assert_allclose(network.tables[name], table, rtol=0, atol=tolerance)
