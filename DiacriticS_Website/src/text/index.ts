import { ar } from "./ar";
import { en } from "./en";

export type Language = "en" | "ar";

export const storyText = { en, ar };
export const HOMES = { en: "/", ar: "/ar/" };
export const REPORT = "/DiacriticS_Final_Report.pdf";
