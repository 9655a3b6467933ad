"""Each tab has a TITLE, builds its controls with `build`, and turns a document into a picture with `render`."""

from . import enhance, harmonize, inpaint, light, place

TABS = {"harmonize": harmonize, "place": place, "light": light, "inpaint": inpaint, "enhance": enhance}
